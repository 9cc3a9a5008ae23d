import {
  type Block,
  formatConversation,
  formatQuestion,
  formatRowReplies,
  formatWholeAnswers,
} from '../../reporters/conversation.ts';
import { formatOutcome } from '../../reporters/outcome.ts';
import type { CaseResult, Trace } from '../core/case-result.ts';
import { readNamedRuns } from '../results/names.ts';
import { readTraces, type StoredRun } from '../results/read.ts';
import { redactCase } from '../results/redact.ts';
import { SetupError } from '../util/errors.ts';
import { formatList, oneLine, printable } from '../util/text.ts';

/** By repeat. */
async function readConversations(run: StoredRun, id: string): Promise<Map<number, Trace>> {
  const conversations = new Map<number, Trace>();
  for await (const trace of readTraces(run)) {
    if (trace.id === id) conversations.set(trace.repeat, trace);
  }
  return conversations;
}

function formatWithoutTrace(run: StoredRun, row: CaseResult | undefined): Block[] {
  if (!row)
    throw new SetupError(
      `${run.path} is a summary alone, which holds no text. Name the run's folder or its predictions file.`,
    );
  const note = row.redacted
    ? 'This run is redacted.'
    : 'This run has no traces: these are the replies that its predictions keep.';
  return [
    { label: 'note', text: note },
    { label: 'question', text: formatQuestion(row) },
    ...formatRowReplies(row),
  ].filter(({ text }) => text);
}

export function printConversation(outcome: string[], blocks: Block[]): void {
  console.log(`${outcome.map(oneLine).join('\n')}\n`);
  for (const { label, text } of blocks) console.log(`--- ${oneLine(label)} ---\n${printable(text)}\n`);
}

/** Prints one question's conversation, for each topology and repeat. */
export async function show(
  path: string,
  id: string,
  { repeat: wanted, redact }: { repeat?: number; redact?: boolean },
): Promise<number> {
  const all = await readNamedRuns([path]);
  const runs = all.filter(({ scores }) => scores.has(id));
  if (runs.length === 0) {
    throw new SetupError(
      oneLine(`${path} has no question ${id}. Its ids: ${formatList([...all[0].scores.keys()], 5)}.`),
    );
  }
  const listRepeats = ({ scores }: StoredRun): number[] =>
    (scores.get(id) ?? []).flatMap((status, repeat) => (status ? [repeat] : []));
  const known = [...new Set(runs.flatMap(listRepeats))];
  if (wanted !== undefined && !known.includes(wanted)) {
    throw new SetupError(
      `${path} has no repeat ${wanted} of ${id}. Its repeats: ${formatList(known.map(String))}.`,
    );
  }

  for (const run of runs) {
    const conversations = await readConversations(run, id);
    for (const repeat of listRepeats(run).filter((repeat) => repeat === (wanted ?? repeat))) {
      const stored = run.rows.find((row) => row.id === id && row.repeat === repeat);
      const whole = conversations.get(repeat);
      const { result: row, trace } =
        redact && stored ? redactCase(stored, whole) : { result: stored, trace: whole };
      const blocks = [
        ...(row ? formatWholeAnswers(row) : []),
        ...(trace ? formatConversation(trace) : formatWithoutTrace(run, row)),
      ];
      const title = [
        id,
        row?.domain,
        run.summary?.name ?? run.summary?.setup?.topology ?? run.name,
        known.some(Boolean) && `repeat ${repeat}`,
      ];
      console.log(oneLine(`=== ${title.filter(Boolean).join(' · ')} ===`));
      printConversation(row ? formatOutcome(row, trace) : [String(run.scores.get(id)?.[repeat])], blocks);
    }
  }
  return 0;
}
