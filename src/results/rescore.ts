import { type CaseResult, type Rule, type Trace, totalUsage } from '../core/case-result.ts';
import { scoreAnswer } from '../core/score.ts';
import type { Extraction, Task } from '../core/task.ts';
import { countVotes, findWinner } from '../core/vote.ts';
import { withoutThinking } from '../util/text.ts';

type Reader = Pick<Task, 'extract' | 'state' | 'scorers'>;

/** Undefined where too little of a reply was kept to tell. */
type Reading = string | null | undefined;

interface Readings {
  rule: Rule;
  answers: Reading[];
  /** The replies, where they are whole. */
  texts?: string[];
}

/** How much of a peer's last reply `per_peer` keeps. */
const TAIL_LENGTH = 300;

/** The end of a reply can be trusted only if no answer line in the lost part could outrank what it says. */
function readTail(tail: string, task: Reader, mode: Extraction): Reading {
  const answer = task.extract(tail, mode);
  const stands = (rival: string): boolean => task.extract(`${task.state(rival)}\n${tail}`, mode) === answer;
  return tail.length < TAIL_LENGTH || ['A', 'B'].every(stands) ? answer : undefined;
}

/** Whether the stored reply is the only reply that could have been scored. */
function storedReplyDecides(row: CaseResult, answer: Reading): boolean {
  // The reference's rows have no domain. It stores the manager's last message, and scores another only if that has no letter.
  if (row.domain === '') return answer !== null || row.extras.n_messages === undefined;
  const oneAgent = row.extras.n_messages === undefined && totalUsage([row]).n_llm_calls <= row.toolCalls + 1;
  return oneAgent || row.extras.by_stage !== undefined;
}

/** What can be read from a prediction that has no trace. */
function readWithoutTrace(row: CaseResult, task: Reader, mode: Extraction): Readings {
  const read = (text: string, was: Reading): Reading =>
    text === '' && was ? undefined : task.extract(text, mode);
  if (row.extras.per_agent?.length) {
    const answers = row.extras.per_agent.map(({ raw, answer }) => read(raw, answer));
    return { rule: 'vote', answers, texts: row.extras.per_agent.map(({ raw }) => raw) };
  }
  if (row.extras.per_peer?.length) {
    const answers = row.extras.per_peer.map(({ raw_tail, letter }) =>
      raw_tail ? readTail(raw_tail, task, mode) : read('', letter),
    );
    return { rule: 'vote', answers };
  }
  const answer = read(row.reply, row.answer);
  return { rule: 'first', answers: [storedReplyDecides(row, answer) ? answer : undefined] };
}

/** Whether the outcome is the same whatever the unreadable replies said. */
function isSettled(answers: Reading[]): boolean {
  const known = answers.filter((answer) => answer !== undefined);
  const [most = 0, next = 0] = [...countVotes(known).values()].sort((a, b) => b - a);
  return known.length === answers.length || most - next > answers.length - known.length;
}

/** The row under another extraction mode, or undefined when its stored text is too little to tell. */
export function rescoreCase(
  row: CaseResult,
  stored: Trace | undefined,
  task: Reader,
  mode: Extraction,
): CaseResult | undefined {
  if (row.status === 'error' || row.status === 'refused') return row;
  if (row.redacted) return undefined;
  // A trace that lacks the row's own reply is redacted, or left over from another run.
  const trace = stored?.scored.some((text) => withoutThinking(text) === row.reply) ? stored : undefined;
  const readings: Readings = trace
    ? { rule: trace.rule, answers: trace.scored.map((text) => task.extract(text, mode)), texts: trace.scored }
    : readWithoutTrace(row, task, mode);
  if (!isSettled(readings.answers)) return undefined;

  const { extras, expected } = row;
  const { per_agent, per_peer } = extras;
  const answers = readings.answers.map((answer, seat) => {
    return answer === undefined ? (per_agent?.[seat]?.answer ?? per_peer?.[seat]?.letter ?? null) : answer;
  });
  const winner = findWinner(readings.rule, answers);
  const answer = answers[winner ?? 0] ?? null;
  const reply = readings.texts?.[winner ?? 0];
  return {
    ...row,
    answer,
    ...scoreAnswer(task, { answer, expected, cut: trace?.cut ?? row.status === 'truncated' }),
    reply: reply === undefined ? row.reply : withoutThinking(reply),
    extras: {
      ...extras,
      votes: extras.votes && Object.fromEntries(countVotes(answers)),
      per_agent: per_agent?.map((agent, seat) => ({ ...agent, answer: answers[seat] ?? null })),
      per_peer: per_peer?.map((peer, seat) => ({ ...peer, letter: answers[seat] ?? null })),
      winner: extras.winner === undefined ? undefined : winner,
    },
  };
}
