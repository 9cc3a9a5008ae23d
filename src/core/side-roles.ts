import { EndpointError } from '../util/errors.ts';
import { deriveSeed, hashJson } from '../util/hash.ts';
import { askModel, type CaseContext } from './case-context.ts';
import type { Message, Reply } from './chat.ts';
import type { Speaker } from './events.ts';

// The judge and the simulated user are models that a case asks, but does not test.

export const SIMULATED_USER = 'simulated_user';
export const SIDE_ROLES = ['judge', SIMULATED_USER];
/** The role under which the embeddings that the user's code asks for are counted. */
export const EMBEDDINGS = 'embeddings';

/** New requests for one usable reply. Unusable ones that were stored earlier do not count. */
export const MAX_NEW_ATTEMPTS = 2;

/** A run may cap its answers far below what these roles need. */
const LEAST_TOKENS = 1024;

/** By request. Scorers that share a judge make the same one, which is sent and counted once. */
const askedByCase = new WeakMap<CaseContext, Map<string, Promise<Reply>>>();

/** Sends one request, whose failure voids the case. `place` tells its seed from the role's others in the case. */
export async function askSideRole(
  context: CaseContext,
  who: Omit<Speaker, 'seat' | 'seed'>,
  messages: Message[],
  place: number[],
): Promise<Reply> {
  const { variant, model, events, question, repeat, signal } = context;
  const { role, scorer } = who;
  const sampling = { ...variant.sampling, temperature: 0, ...variant.byRole.get(role)?.sampling };
  const maxTokens = Math.max(sampling.maxTokens, LEAST_TOKENS);
  const seed = deriveSeed(sampling.seed, question.id, repeat, role, ...place);
  const origin = { topology: variant.topology.name, question: question.id, repeat, role, seat: 0 };
  const speaker = { ...who, seat: 0, seed };
  for (const message of messages) events.push({ type: 'message', speaker, message });
  const request = { ...sampling, maxTokens, seed, messages, origin };
  const [asked, key] = [askedByCase.get(context) ?? new Map<string, Promise<Reply>>(), hashJson(request)];
  const sending =
    asked.get(key) ?? askModel(context, { speaker, messages }, (hints) => model.chat(request, signal, hints));
  askedByCase.set(context, asked.set(key, sending));
  const asking = sending.catch((error) => {
    if (!(error instanceof EndpointError) || error.fatal) throw error;
    const subject = scorer === undefined ? 'The simulated user' : `The judge of ${scorer}`;
    throw new EndpointError(`${subject} failed: ${error.message}`, { cause: error });
  });
  context.pending.push(asking.catch((error) => context.failures.push(error)));
  const reply = await asking;
  const { echo: _, ...message } = reply.message;
  events.push({ type: 'message', speaker, message }, { type: 'finish', speaker, finish: reply.finish });
  return reply;
}
