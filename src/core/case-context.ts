import type { Ending } from './case-result.ts';
import type { CaseSettings } from './case-settings.ts';
import { type Message, type Model, type Reply, type StoreHints, UnusableReplyError } from './chat.ts';
import { type CaseEvent, isTested, type Speaker } from './events.ts';
import type { RequestLabels } from './request-labels.ts';
import type { PosedQuestion, Question } from './task.ts';

/** One case while it runs. */
export interface CaseContext {
  variant: CaseSettings;
  model: Model;
  question: Question;
  posed: PosedQuestion;
  repeat: number;
  signal: AbortSignal;
  /** Aborted once the case has been scored, has failed or is interrupted. */
  over: AbortController;
  /** What the task's `setup` gave. */
  state?: unknown;
  /** Stored replies are passed over, and replaced. */
  renew: boolean;
  labels: RequestLabels | undefined;

  events: CaseEvent[];
  /** Set when the user has no more to say. */
  endedBy?: Ending;
  /** The longest chain of replies' recorded times and the user's own code so far. Queues and replays do not change it. */
  seconds: number;
  /** What `hashRequestShape` gives for each of an agent's first conversations. */
  requestShapes: Set<string>;
  /** Turns and model requests that have begun, and the errors that void the case. */
  pending: Promise<unknown>[];
  failures: unknown[];
  /** Requests to no model that await a response. */
  awaited: Set<Promise<unknown>>;
  /** By request, each that has left the user's code without its answer, and has not succeeded since. */
  outages: Map<string, Error>;
  /** The same for requests that may not be the case's. They void it only if it falls short of a full score. */
  possibleOutages: Map<string, Error>;
  /** The rejected promises of the user's code that it has not handled so far. */
  rejections: Map<unknown, unknown>;
  /** A reply with tool calls came while the case was open, and may have been its own. */
  mayLackCalls?: true;
  /** Where an agent asked for the model that it was given: at the server that it was given, or only elsewhere. */
  askedOwnModel?: 'there' | 'elsewhere';
}

/** Sends one model request, and records its reply. `since` is the model time at which the request was made. */
export async function askModel(
  context: CaseContext,
  { speaker, messages, since = context.seconds }: { speaker: Speaker; messages: Message[]; since?: number },
  send: (hints: StoreHints) => Promise<Reply>,
): Promise<Reply> {
  const { label, difference } = context.labels?.next(messages) ?? {};

  function record({ response: _, ...reply }: Reply): void {
    const at = since + reply.seconds;
    if (isTested(speaker) && !speaker.isAside) context.seconds = Math.max(context.seconds, at);
    context.events.push({ type: 'reply', speaker, reply, at, difference });
  }

  try {
    const reply = await send({ label, renew: context.renew });
    if (!isLostThread(reply)) record(reply);
    return reply;
  } catch (error) {
    if (error instanceof UnusableReplyError) record(error.reply);
    throw error;
  }
}

/** Whether this is no reply, but the server's word that it no longer has what the request goes on from. */
export function isLostThread({ finish, response }: Reply): boolean {
  return finish === 'stop' && (response?.status ?? 200) >= 400;
}
