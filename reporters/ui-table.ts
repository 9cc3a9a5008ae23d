import type { CaseResult, Trace } from '../src/core/case-result.ts';
import { groupBy } from '../src/util/values.ts';
import { formatConversation, formatQuestion, formatWholeAnswers, type MessageBlock } from './conversation.ts';
import { formatOutcome } from './outcome.ts';

// The UI shows each string in a case's meta as a row of a table, for passed and failed cases alike.

/** `short` stands in for a label that does not fit, which then heads the text. */
type TableRow = [label: string, text: string, short?: string];

/** The UI does not wrap lines, and about this many columns fit. */
const COLUMNS = 68;
/** Its label column is 200 px wide, whatever the window. */
const LABEL_COLUMNS = 22;
const LINE = new RegExp(`^.{${COLUMNS + 1},}`, 'gm');
const PIECE = new RegExp(`(.{1,${COLUMNS}})(?: |$)|.{${COLUMNS}}`, 'gu');

function wrapLines(text: string): string {
  return text.replace(LINE, (line) =>
    Array.from(line.matchAll(PIECE), (piece) => piece[1] ?? piece[0]).join('\n'),
  );
}

/** The numbers keep equal labels apart. */
export function layOutTable(rows: TableRow[]): Record<string, string> {
  const digits = Math.max(2, String(rows.length - 1).length);
  return Object.fromEntries(
    rows.map(([label, text, short = 'more'], index) => {
      const number = String(index).padStart(digits, '0');
      const fits = `${number} ${label}`.length <= LABEL_COLUMNS;
      return fits
        ? [`${number} ${label}`, wrapLines(text)]
        : [`${number} ${short}`, wrapLines(`[${label}]\n${text}`)];
    }),
  );
}

/** Each distinct prompt once, with all who were given it. */
function listPrompts(blocks: MessageBlock[]): TableRow[] {
  return [...groupBy(blocks, ({ text }) => text)].map(([text, given]) => {
    const hearers = [...new Set(given.map(({ speaker }) => speaker))].join('; ');
    const { kind } = given[0] as MessageBlock;
    return [
      kind.startsWith('from ') ? kind : `${kind} prompt`,
      hearers ? `[to ${hearers}]\n${text}` : text,
      'prompt',
    ];
  });
}

const ORIGINS = {
  files: "Read from the run's files: nothing was paid now.",
  trial:
    'A trial, on the code as it is now. Cases without that mark, and their verdict, are of the run before it.',
};

/** The outcome, the question and the replies come first, and the prompts last. */
export function layOutCase(
  result: CaseResult,
  trace: Trace | undefined,
  origin?: keyof typeof ORIGINS,
): Record<string, string> {
  const outcome = [
    ...formatOutcome(result, trace),
    ...(result.redacted ? ['This run is redacted, so its question and replies are not shown.'] : []),
    ...(origin ? [ORIGINS[origin]] : []),
  ];
  const blocks = trace && !trace.redacted ? formatConversation(trace) : [];
  const question = formatQuestion(result);
  return layOutTable([
    ['outcome', outcome.join('\n')],
    // A conversation opens with its question.
    ...(question && !blocks.some(({ text, opening }) => !opening && text === question)
      ? [['question', question] satisfies TableRow]
      : []),
    ...formatWholeAnswers(result).map(({ label, text }): TableRow => [label, text]),
    ...blocks
      .filter(({ opening }) => !opening)
      .map(
        ({ speaker, kind, text }): TableRow =>
          kind === 'assistant'
            ? [speaker || 'reply', text, 'reply']
            : [kind, kind === 'note' && speaker ? `[${speaker}] ${text}` : text, 'message'],
      ),
    ...listPrompts(blocks.filter(({ opening }) => opening)),
  ]);
}
