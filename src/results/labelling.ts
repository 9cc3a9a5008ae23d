import type { CaseResult, ConversationEntry } from '../core/case-result.ts';
import { SetupError } from '../util/errors.ts';
import { deriveSeed } from '../util/hash.ts';
import { formatList, oneLine } from '../util/text.ts';
import { caseKey, readRuns, readTraces, type StoredRun } from './read.ts';

// A run's cases as they are put before whoever labels them.

export interface ShownCase {
  row: CaseResult;
  /** The question with any options, or the conversation up to its last reply. Undefined where that was not stored. */
  input: string | undefined;
  output: string;
  /** By scorer. */
  explanations: Record<string, string>;
}

/** Labels are matched with this text, so another wording voids those that users have. */
function formatInput(row: CaseResult, entries: ConversationEntry[] | undefined): string | undefined {
  if (row.redacted || (row.endedBy && !entries)) return undefined;
  if (!entries) {
    const options = row.choices.map((choice, index) => `${String.fromCharCode(65 + index)}) ${choice}`);
    return `${row.question}\n\n${options.join('\n')}`;
  }
  const last = entries.at(-1);
  return (last?.role === 'assistant' && last.content === row.answer ? entries.slice(0, -1) : entries)
    .map((entry) =>
      entry.role === 'tool'
        ? `tool: ${entry.name}(${entry.arguments}) → ${entry.result ?? ''}`
        : `${entry.role}: ${entry.content}`,
    )
    .join('\n\n');
}

export async function readShownCases(run: StoredRun): Promise<ShownCase[]> {
  if (run.rows.length === 0)
    throw new SetupError(
      `${run.path} has a summary alone, which holds no answers. Name the run's predictions file, or a folder that has it.`,
    );
  const traced = new Map<string, { entries?: ConversationEntry[]; explanations?: Record<string, string> }>();
  for await (const trace of readTraces(run))
    traced.set(caseKey(trace), { entries: trace.conversation?.entries, explanations: trace.explanations });
  return run.rows.map((row) => {
    const { entries, explanations = {} } = traced.get(caseKey(row)) ?? {};
    return { row, input: formatInput(row, entries), output: row.answer ?? '', explanations };
  });
}

/** No scorer sees a case without an answer, so there is no verdict to check. */
export function hasAnswer({ answer, status }: CaseResult): boolean {
  return answer !== null && status !== 'refused';
}

/**
 * The answered cases in a random order, whose first are the sample. It goes by ids alone, so a larger sample starts with
 * the smaller one, and no rubric or outage of the judge changes it.
 */
export function orderForLabelling(cases: ShownCase[]): ShownCase[] {
  return cases
    .filter(({ row }) => hasAnswer(row))
    .map((item) => ({ item, place: deriveSeed('label', item.row.id, item.row.repeat) }))
    .sort((a, b) => a.place - b.place)
    .map(({ item }) => item);
}

/** The one run that labels are for. Refuses one that lacks text which they need. */
export async function readRunToLabel(path: string): Promise<{ run: StoredRun; cases: ShownCase[] }> {
  const runs = await readRuns(path);
  if (runs.length > 1) {
    const paths = formatList(runs.map((run) => run.path));
    throw new SetupError(oneLine(`Labels are for one run, and ${path} holds several. Name one: ${paths}.`));
  }
  const cases = await readShownCases(runs[0]);
  const lacking = cases.find(({ row, input }) => hasAnswer(row) && input === undefined);
  if (!lacking) return { run: runs[0], cases };
  throw new SetupError(
    lacking.row.redacted
      ? `${path} is redacted, and labels need its text. Run its eval with EVAL_RESUME=1 and without redact.`
      : `${path} lacks the traces that hold its conversations. Name the folder of the run, or of one shard.`,
  );
}
