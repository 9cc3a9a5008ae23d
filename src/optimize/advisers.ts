import type { Message, Model, Reply, Sampling } from '../core/chat.ts';
import { EndpointError, SetupError } from '../core/errors.ts';
import { seedOf } from '../core/hash.ts';
import { withoutThinking } from '../core/text.ts';
import type { Spending } from './artifacts.ts';
import { clip, paragraphs } from './feedback.ts';
import type { Search } from './method.ts';
import { askFor, readProposals } from './proposals.ts';
import { NEVER, type Runner, spendingOf } from './runner.ts';

/** Low, since formulas take many tokens. A request that still does not fit is halved. */
const CHARACTERS_PER_TOKEN = 3;
const SHORTEST_REQUEST = 400;

interface Voice {
  model: Model;
  sampling: Sampling;
}

export interface Reflector extends Voice {
  /** In tokens, for a request and its reply together. */
  contextLimit: number;
  /** It is the task model, so its failures are not the reflection variables' fault. */
  shared: boolean;
}

/** The requests that a search makes outside its rollouts. */
interface Advisers extends Pick<Search, 'reflect' | 'propose' | 'consult'> {
  usage(): Record<'judge' | 'reflection', Spending>;
  /** How many requests for prompts there were, and how many got none. */
  proposals: { asked: number; empty: number };
}

function ask(
  { model, sampling }: Voice,
  role: string,
  step: string,
  messages: Message[],
  own: Partial<Sampling>,
): Promise<Reply> {
  const origin = { topology: 'optimizer', question: step, repeat: 0, role, seat: 0 };
  return model.chat(
    { ...sampling, ...own, seed: seedOf(sampling.seed, role, step), messages, origin },
    NEVER,
  );
}

async function askReflector(
  reflector: Reflector,
  request: string,
  step: string,
  temperature?: number,
): Promise<Reply> {
  const { sampling, contextLimit } = reflector;
  const reserved = Math.min(sampling.maxTokens, Math.floor(contextLimit / 4));
  let length = Math.min(request.length, (contextLimit - reserved) * CHARACTERS_PER_TOKEN);
  do {
    const maxTokens = Math.min(sampling.maxTokens, contextLimit - Math.ceil(length / CHARACTERS_PER_TOKEN));
    const messages: Message[] = [{ role: 'user', content: clip(request, length) }];
    const own = { maxTokens, temperature: temperature ?? sampling.temperature };
    const reply = await ask(reflector, 'reflection', step, messages, own).catch((error) => {
      if (reflector.shared || !(error instanceof EndpointError)) throw error;
      throw new EndpointError(
        `The reflection model failed: ${error.message} Check REFLECTION_MODEL_ID and REFLECTION_MODEL_BASE_URL, then run the same command.`,
      );
    });
    if (reply.finish !== 'context') return reply;
    length = Math.floor(length / 2);
  } while (length >= SHORTEST_REQUEST);
  throw new SetupError(
    "The reflection model's context window fits no request. Choose another with REFLECTION_MODEL_ID.",
  );
}

/** One short request, so that a dead reflection model is found before any rollout is paid for. */
export async function checkReflector(reflector: Reflector): Promise<void> {
  await askReflector(reflector, 'This is a connection check. Reply with the word OK.', 'check');
}

export function createAdvisers(task: Voice, reflector: Reflector, runner: Runner): Advisers {
  const spent = { judge: [] as Spending[], reflection: [] as Spending[] };
  const proposals = { asked: 0, empty: 0 };

  async function textOf(
    kind: keyof typeof spent,
    send: () => Promise<Reply>,
  ): Promise<{ text: string; cut: boolean }> {
    const { usage, message, finish } = await runner.start(send);
    spent[kind].push({ ...(usage ?? spendingOf([])), n_llm_calls: 1 });
    return { text: withoutThinking(message.content), cut: finish === 'length' };
  }

  const reflect: Search['reflect'] = async (request, { step, temperature }) =>
    (await textOf('reflection', () => askReflector(reflector, request, step, temperature))).text;

  return {
    reflect,
    async propose(request, { count = 1, ...asking }) {
      const prompts = readProposals(await reflect(paragraphs(request, askFor(count)), asking), count);
      proposals.asked++;
      if (prompts.length === 0) proposals.empty++;
      return prompts;
    },
    async consult(request, { step, system, temperature = task.sampling.temperature, maxTokens }) {
      const messages: Message[] = [{ role: 'user', content: request }];
      if (system) messages.unshift({ role: 'system', content: system });
      const within = (cap: number): ReturnType<typeof textOf> =>
        textOf('judge', () => ask(task, 'judge', step, messages, { temperature, maxTokens: cap }));
      const { text, cut } = await within(Math.min(maxTokens, task.sampling.maxTokens));
      // A model that thinks first can spend a short cap before it says anything.
      return cut && !text && maxTokens < task.sampling.maxTokens
        ? (await within(task.sampling.maxTokens)).text
        : text;
    },
    usage: () => ({ judge: spendingOf(spent.judge), reflection: spendingOf(spent.reflection) }),
    proposals,
  };
}
