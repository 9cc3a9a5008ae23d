import type { Tally, TurnTrace } from './case-result.ts';
import { type Reply, type Spending, sumUsage } from './chat.ts';

/** What one case did and spent. It is kept whether or not the case gets to finish. */
export interface Recording {
  turns: TurnTrace[];
  /** By role. */
  usage: Map<string, Spending>;
  tally: Tally;
  toolCalls: number;
  /** The longest chain of model time. Unlike the clock, it is the same when queued or resumed. */
  seconds: number;
  /** Whether each closing reply kept to the communication format. */
  reports: boolean[];
  /** Turns that have begun, and the errors that ended some of them. */
  pending: Promise<unknown>[];
  failures: unknown[];
}

export function startRecording(): Recording {
  const tally = { resumed: 0, cached: 0, withoutUsage: 0, cutReplies: 0, lenientDiffers: 0, adaptations: [] };
  return {
    turns: [],
    usage: new Map(),
    tally,
    toolCalls: 0,
    seconds: 0,
    reports: [],
    pending: [],
    failures: [],
  };
}

export function recordReply({ usage, tally }: Recording, role: string, reply: Reply): void {
  const { source, finish, adaptations = [] } = reply;
  usage.set(role, sumUsage([usage.get(role) ?? {}, { ...reply.usage, n_llm_calls: 1 }]));
  if (source === 'journal') tally.resumed++;
  if (source === 'cache') tally.cached++;
  if (finish === 'length') tally.cutReplies++;
  if (!reply.usage && (finish === 'stop' || finish === 'length')) tally.withoutUsage++;
  tally.adaptations = [...new Set([...tally.adaptations, ...adaptations])];
}
