import type { CaseResult, ConversationEntry, TurnTrace } from '../core/case-result.ts';
import { SetupError } from '../util/errors.ts';
import { deriveSeed } from '../util/hash.ts';
import { formatList, oneLine } from '../util/text.ts';
import { caseKey, readRuns, readTraces, type StoredRun } from './read.ts';

// A run's cases as they are put before whoever labels them.

export interface ShownCase {
  row: CaseResult;
  /** The question with any options and tool calls, or the conversation up to its last reply. Undefined where that was not stored. */
  input: string | undefined;
  output: string;
  /** By scorer. */
  explanations: Record<string, string>;
}

/** What a labeller needs of a trace. */
interface Traced {
  conversation: ConversationEntry[] | undefined;
  calls: ConversationEntry[];
  explanations: Record<string, string> | undefined;
}

function listCalls({ messages }: TurnTrace): ConversationEntry[] {
  return messages.flatMap((message, place) =>
    ((message.role === 'assistant' && message.tool_calls) || []).map(({ id, name, arguments: written }) => {
      const answer = messages.slice(place).find((item) => item.role === 'tool' && item.tool_call_id === id);
      return { role: 'tool' as const, name, arguments: written, result: answer?.content };
    }),
  );
}

function formatEntry(entry: ConversationEntry): string {
  return entry.role === 'tool'
    ? `tool: ${entry.name}(${entry.arguments}) → ${entry.result ?? ''}`
    : `${entry.role}: ${entry.content}`;
}

/** Labels are matched with this text, so another wording voids those that users have. */
function formatInput(row: CaseResult, traced: Traced | undefined): string | undefined {
  if (row.redacted || (!traced && (row.endedBy || row.toolCalls > 0))) return undefined;
  const { conversation, calls = [] } = traced ?? {};
  if (!conversation) {
    const options = row.choices.map((choice, index) => `${String.fromCharCode(65 + index)}) ${choice}`);
    return [row.question, options.join('\n'), ...calls.map(formatEntry)].filter(Boolean).join('\n\n');
  }
  const last = conversation.at(-1);
  const isOutput = last?.role === 'assistant' && last.content === row.answer;
  return (isOutput ? conversation.slice(0, -1) : conversation).map(formatEntry).join('\n\n');
}

export async function readShownCases(run: StoredRun): Promise<ShownCase[]> {
  if (run.rows.length === 0)
    throw new SetupError(
      `${run.path} has a summary alone, which holds no answers. Name the run's predictions file, or a folder that has it.`,
    );
  const traces = new Map<string, Traced>();
  for await (const { conversation, turns, explanations, ...key } of readTraces(run))
    traces.set(caseKey(key), {
      conversation: conversation?.entries,
      calls: turns.flatMap(listCalls),
      explanations,
    });
  return run.rows.map((row) => {
    const traced = traces.get(caseKey(row));
    return {
      row,
      input: formatInput(row, traced),
      output: row.answer ?? '',
      explanations: traced?.explanations ?? {},
    };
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
      : `${path} lacks the traces that hold its conversations and tool calls. Name the folder of the run, or of one shard.`,
  );
}
