import { AsyncLocalStorage } from 'node:async_hooks';
import { EndpointError } from '../util/errors.ts';
import { deriveSeed } from '../util/hash.ts';
import { askModel, type CaseContext } from './case-context.ts';
import type { Message, Reply } from './chat.ts';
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
  const { variant, model, events, question, repeat, signal } = context;
  let rounds = 0;

  function fail(error: unknown): unknown {
    context.failures.push(error);
    return error;
  }

  async function ask(messages: Message[], attempt: number): Promise<Reply> {
    const { topology, byRole } = variant;
    const sampling = { ...variant.sampling, temperature: 0, ...byRole.get('judge')?.sampling };
    const maxTokens = Math.max(sampling.maxTokens, LEAST_TOKENS);
    const seed = deriveSeed(sampling.seed, question.id, repeat, 'judge', attempt);
    const origin = { topology: topology.name, question: question.id, repeat, role: 'judge', seat: 0 };
    const speaker = { role: 'judge', scorer: name, seat: 0, round: rounds++, seed };
    for (const message of messages) events.push({ type: 'message', speaker, message });
    const asking = askModel(context, { speaker, messages }, (hints) =>
      model.chat({ ...sampling, maxTokens, seed, messages, origin }, signal, hints),
    ).catch((error) => {
      if (!(error instanceof EndpointError) || error.fatal) throw error;
      throw new EndpointError(`The judge of ${name} failed: ${error.message}`, { cause: error });
    });
    context.pending.push(asking.catch(fail));
    const reply = await asking;
    const { echo: _, ...message } = reply.message;
    events.push({ type: 'message', speaker, message }, { type: 'finish', speaker, finish: reply.finish });
    return reply;
  }

  return runUserCode(context, `The scorer ${name}`, (hold) =>
    judgeAccess.run({ ask: (...asked) => hold(ask(...asked)), fail }, work),
  );
}
