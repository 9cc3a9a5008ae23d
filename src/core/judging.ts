import { AsyncLocalStorage } from 'node:async_hooks';
import { EndpointError } from '../util/errors.ts';
import { deriveSeed } from '../util/hash.ts';
import type { TurnTrace } from './case-result.ts';
import type { Message, Reply } from './chat.ts';
import { type CaseContext, recordReply } from './recorder.ts';
import { runUserCode } from './user-code.ts';

/** A run may cap its answers far below what a judge needs for its reasons. */
const LEAST_TOKENS = 1024;

/** What a running scorer can ask of its case. */
export interface JudgeAccess {
  /** Each `attempt` has a seed of its own. */
  ask(messages: Message[], attempt: number): Promise<Reply>;
  /** Makes the case an `error` row, even if a scorer around the judge swallows the error. Returns the error. */
  fail(error: unknown): unknown;
}

/** A judge finds its case here, so that it also works when another scorer calls it. */
export const judgeAccess = new AsyncLocalStorage<JudgeAccess>();

/** Runs one scorer, within the time limit and with a way to the judge's model. */
export function runScorer<T>(context: CaseContext, name: string, work: () => T | Promise<T>): Promise<T> {
  const { variant, model, recording, question, repeat, signal } = context;
  const turns: TurnTrace[] = [];
  recording.judgeTurns.push(turns);

  function fail(error: unknown): unknown {
    recording.failures.push(error);
    return error;
  }

  async function ask(messages: Message[], attempt: number): Promise<Reply> {
    const { topology, byRole } = variant;
    const sampling = { ...variant.sampling, temperature: 0, ...byRole.get('judge')?.sampling };
    const maxTokens = Math.max(sampling.maxTokens, LEAST_TOKENS);
    const seed = deriveSeed(sampling.seed, question.id, repeat, 'judge', attempt);
    const origin = { topology: topology.name, question: question.id, repeat, role: 'judge', seat: 0 };
    const trace: TurnTrace = {
      role: name,
      seat: 0,
      round: turns.length,
      seed,
      messages: [...messages],
      finish: 'error',
    };
    turns.push(trace);
    const asking = model.chat({ ...sampling, maxTokens, seed, messages, origin }, signal).catch((error) => {
      if (!(error instanceof EndpointError) || error.fatal) throw error;
      throw new EndpointError(`The judge of ${name} failed: ${error.message}`, { cause: error });
    });
    recording.pending.push(asking.catch(fail));
    const reply = await asking;
    const { echo: _, ...shown } = reply.message;
    trace.messages.push(shown);
    trace.finish = reply.finish;
    recordReply(recording, undefined, reply);
    return reply;
  }

  return runUserCode(`The scorer ${name}`, variant.timeout, (hold) =>
    judgeAccess.run({ ask: (...asked) => hold(ask(...asked)), fail }, work),
  );
}
