import type { Served, Tally, Trace, TurnTrace } from './case-result.ts';
import { type Model, type Reply, type Spending, sumCosts, sumUsage, toSpending } from './chat.ts';
import type { ScoredToolCall } from './score.ts';
import type { PosedQuestion, Question } from './task.ts';
import type { Turn } from './topology.ts';
import type { Variant } from './variant.ts';

/** What one case did and spent. It is kept whether or not the case gets to finish. */
export interface Recording {
  turns: TurnTrace[];
  /** What each turn came to, with its calls of the task's tools. */
  ended: Map<TurnTrace, { turn?: Turn; calls: ScoredToolCall[] }>;
  /** A list for each scorer. */
  judgeTurns: TurnTrace[][];
  /** By role. */
  usage: Map<string, Spending>;
  judgeUsage?: Spending;
  tally: Tally;
  replies: NonNullable<Trace['replies']>;
  toolCalls: number;
  /** The longest chain of model time. Unlike the clock, it is the same when queued or resumed. */
  seconds: number;
  /** Whether each closing reply kept to the communication format. */
  reports: boolean[];
  /** Turns that have begun, and the errors that ended some of them. */
  pending: Promise<unknown>[];
  failures: unknown[];
}

/** One case while it runs. */
export interface CaseContext {
  variant: Variant;
  model: Model;
  recording: Recording;
  question: Question;
  posed: PosedQuestion;
  repeat: number;
  signal: AbortSignal;
}

export function startRecording(): Recording {
  const tally = {
    resumed: 0,
    cached: 0,
    withoutUsage: 0,
    cutReplies: 0,
    lenientDiffers: 0,
    paid: 0,
    adaptations: [],
  };
  return {
    turns: [],
    ended: new Map(),
    judgeTurns: [],
    usage: new Map(),
    tally,
    replies: { paid: 0, journal: 0, cache: 0 },
    toolCalls: 0,
    seconds: 0,
    reports: [],
    pending: [],
    failures: [],
  };
}

/** A reply with no role is a judge's. */
export function recordReply(recording: Recording, role: string | undefined, reply: Reply): void {
  const { usage, tally } = recording;
  const { source, finish, bill, metered, adaptations = [] } = reply;
  const add = (spent: Spending | undefined): Spending => sumUsage([spent ?? {}, toSpending(reply)]);
  if (role === undefined) recording.judgeUsage = add(recording.judgeUsage);
  else usage.set(role, add(usage.get(role)));
  recording.replies[source ?? 'paid']++;
  if (source === 'journal') tally.resumed++;
  if (source === 'cache') tally.cached++;
  if (!source) tally.paid = sumCosts([tally.paid, metered?.cost]);
  if (bill?.model && metered) {
    const served: Served = [metered.model, bill.model, source === 'cache'];
    if (!tally.served?.some((known) => known.join() === served.join()))
      tally.served = [...(tally.served ?? []), served];
  }
  if (finish === 'length') tally.cutReplies++;
  if (reply.malformedCall) tally.malformedCalls = (tally.malformedCalls ?? 0) + 1;
  if (!reply.usage && (finish === 'stop' || finish === 'length')) tally.withoutUsage++;
  tally.adaptations = [...new Set([...tally.adaptations, ...adaptations])];
}
