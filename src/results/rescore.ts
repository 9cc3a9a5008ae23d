import { type CaseResult, type Extras, type Rule, type Trace, totalUsage } from '../core/case-result.ts';
import { formatAnswerLine } from '../core/communication.ts';
import { chooseAnswer, type Reading } from '../core/reading.ts';
import { scoreAnswer, scoreNothing } from '../core/score.ts';
import type { BuiltTask, Extraction } from '../core/task.ts';
import { countVotes } from '../core/vote.ts';
import { withoutThinking } from '../util/text.ts';

/** Reads one reply of the row in hand. */
type Reader = (reply: string) => string | null;

/** Undefined where too little of a reply was kept to tell. */
type RereadAnswer = string | null | undefined;

interface RereadAnswers {
  rule: Rule;
  answers: RereadAnswer[];
  /** The replies, where they are whole. */
  texts?: string[];
}

/** How much of a peer's last reply `per_peer` keeps. */
const TAIL_LENGTH = 300;

/** The end of a reply can be trusted only if no answer line in the lost part could outrank what it says. */
function readTail(tail: string, extract: Reader): RereadAnswer {
  const answer = extract(tail);
  const stands = (rival: string): boolean => extract(`${formatAnswerLine(rival)}\n${tail}`) === answer;
  return tail.length < TAIL_LENGTH || ['A', 'B'].every(stands) ? answer : undefined;
}

/** Whether the stored reply is the only reply that could have been scored. */
function storedReplyDecides(row: CaseResult, answer: RereadAnswer): boolean {
  // The reference's rows have no domain. It stores the manager's last message, and scores another only if that has no letter.
  if (row.domain === '') return answer !== null || row.extras.n_messages === undefined;
  const oneAgent = row.extras.n_messages === undefined && totalUsage([row]).n_llm_calls <= row.toolCalls + 1;
  return oneAgent || row.extras.by_stage !== undefined;
}

/** What can be read from a prediction that has no trace. */
function readWithoutTrace(row: CaseResult, extract: Reader): RereadAnswers {
  const read = (text: string, was: RereadAnswer): RereadAnswer =>
    text === '' && was ? undefined : extract(text);
  if (row.extras.per_agent?.length) {
    const answers = row.extras.per_agent.map(({ raw, answer }) => read(raw, answer));
    return { rule: 'vote', answers, texts: row.extras.per_agent.map(({ raw }) => raw) };
  }
  if (row.extras.per_peer?.length) {
    const answers = row.extras.per_peer.map(({ raw_tail, letter }) => {
      if (row.choices.length === 0) return undefined;
      return raw_tail ? readTail(raw_tail, extract) : read('', letter);
    });
    return { rule: 'vote', answers };
  }
  const answer = read(row.reply, row.answer);
  return { rule: 'first', answers: [storedReplyDecides(row, answer) ? answer : undefined] };
}

/** Whether the outcome is the same whatever the unreadable replies said. */
function isSettled(answers: RereadAnswer[]): boolean {
  const known = answers.filter((answer) => answer !== undefined);
  const [most = 0, next = 0] = [...countVotes(known).values()].sort((a, b) => b - a);
  return known.length === answers.length || most - next > answers.length - known.length;
}

/** A row's votes and members' answers, as they have now been read. */
function restateExtras(extras: Extras, { answers, winner, votes }: Reading, lettered: boolean): Extras {
  const { per_agent, per_peer } = extras;
  return {
    ...extras,
    ...(extras.votes && { votes: Object.fromEntries(votes) }),
    ...(extras.buckets && { buckets: votes }),
    ...(extras.winner !== undefined && { winner }),
    ...(per_agent && {
      per_agent: per_agent.map((agent, seat) => ({ ...agent, answer: answers[seat] ?? null })),
    }),
    ...(per_peer && {
      per_peer: per_peer.map(({ peer, letter: _, answer: __, ...text }, seat) => {
        return { peer, [lettered ? 'letter' : 'answer']: answers[seat] ?? null, ...text };
      }),
    }),
  };
}

/** The row under another extraction mode, or undefined when its stored text is too little to tell. */
export async function rescoreCase(
  row: CaseResult,
  stored: Trace | undefined,
  task: BuiltTask,
  mode: Extraction,
): Promise<CaseResult | undefined> {
  if (row.status === 'error' || row.status === 'refused') return row;
  if (row.redacted) return undefined;
  // A trace that lacks the row's own reply is redacted, or left over from another run.
  const trace = stored?.scored.some((text) => withoutThinking(text) === row.reply) ? stored : undefined;
  const extract: Reader = (text) => task.extract(text, mode, row.choices.length);
  const readings: RereadAnswers = trace
    ? { rule: trace.rule, answers: trace.scored.map(extract), texts: trace.scored }
    : readWithoutTrace(row, extract);
  if (!isSettled(readings.answers)) return undefined;

  const { extras, expected } = row;
  const { per_agent, per_peer } = extras;
  const answers = readings.answers.map((answer, seat) => {
    return answer === undefined ? (per_agent?.[seat]?.answer ?? per_peer?.[seat]?.letter ?? null) : answer;
  });
  const reading = await chooseAnswer(task, readings.rule, answers);
  const answer = answers[reading.winner ?? 0] ?? null;
  const text = readings.texts?.[reading.winner ?? 0];
  const reply = text === undefined ? row.reply : withoutThinking(text);
  const cut = trace?.cut ?? row.status === 'truncated';
  const { status, scores } =
    answer === null
      ? scoreNothing(task, cut ? 'truncated' : 'unextracted')
      : await scoreAnswer(task, {
          input: row.question,
          output: answer,
          expected,
          reply,
          meta: {},
          toolCalls: [],
          state: undefined,
          messages: [],
        });
  return {
    ...row,
    answer,
    status,
    scores,
    reply,
    extras: restateExtras(extras, reading, row.choices.length > 0),
  };
}
