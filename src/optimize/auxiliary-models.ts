import {
  type Message,
  type Model,
  type Reply,
  type Sampling,
  type Spending,
  sumUsage,
  toSpending,
} from '../core/chat.ts';
import { NEVER_ABORTED } from '../core/rollout.ts';
import type { Scheduler } from '../engine/scheduler.ts';
import { BudgetError, EndpointError, SetupError } from '../util/errors.ts';
import { deriveSeed } from '../util/hash.ts';
import { clip } from '../util/text.ts';
import { withoutFirstThinking } from '../util/thinking.ts';
import type { ReadingCounts } from './artifacts.ts';
import { paragraphs } from './feedback.ts';
import type { Search } from './method.ts';
import { formatProposalRequest, readProposals } from './proposals.ts';

/** Low, since formulas take many tokens. A request that still does not fit is halved. */
const CHARACTERS_PER_TOKEN = 3;
const SHORTEST_REQUEST = 400;

interface ModelWithSampling {
  model: Model;
  sampling: Sampling;
}

interface ReplyText {
  text: string;
  cut: boolean;
}

export interface Reflector extends ModelWithSampling {
  /** In tokens, for a request and its reply together. */
  contextLimit: number;
  /** It is the task model, so its failures are not the reflection variables' fault. */
  shared: boolean;
}

/** The requests that a search makes outside its rollouts. */
interface AuxiliaryModels
  extends Pick<Search, 'reflect' | 'propose' | 'askTaskModel' | 'askVerdict' | 'askRating'> {
  usage(): Record<'judge' | 'reflection', Spending>;
  readings: ReadingCounts;
}

function ask(
  { model, sampling }: ModelWithSampling,
  role: string,
  step: string,
  messages: Message[],
  own: Partial<Sampling>,
): Promise<Reply> {
  const origin = { topology: 'optimizer', question: step, repeat: 0, role, seat: 0 };
  return model.chat(
    { ...sampling, ...own, seed: deriveSeed(sampling.seed, role, step), messages, origin },
    NEVER_ABORTED,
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
      if (reflector.shared || !(error instanceof EndpointError) || error instanceof BudgetError) throw error;
      throw new EndpointError(
        `The reflection model failed: ${error.message} Check REFLECTION_MODEL_ID and REFLECTION_MODEL_BASE_URL, then run the same command.`,
        { cause: error },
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

export function createAuxiliaryModels(
  task: ModelWithSampling,
  reflector: Reflector,
  scheduler: Scheduler,
  withoutContract?: boolean,
): AuxiliaryModels {
  const spent = { judge: [] as Spending[], reflection: [] as Spending[] };
  const readings = { proposals: { asked: 0, unreadable: 0 }, verdicts: { asked: 0, unreadable: 0 } };

  async function sendAndCount(kind: keyof typeof spent, send: () => Promise<Reply>): Promise<ReplyText> {
    const reply = await scheduler.start(send);
    const { message, finish, declined } = reply;
    spent[kind].push(toSpending(reply));
    return { text: declined ? '' : withoutFirstThinking(message.content), cut: finish === 'length' };
  }

  function counting<T>(kind: keyof ReadingCounts, reading: T | undefined): T | undefined {
    readings[kind].asked++;
    if (reading === undefined) readings[kind].unreadable++;
    return reading;
  }

  function reflect(
    request: string,
    { step, temperature }: Parameters<Search['reflect']>[1],
  ): Promise<ReplyText> {
    return sendAndCount('reflection', () => askReflector(reflector, request, step, temperature));
  }

  async function askTaskModel(
    request: string,
    asking: Parameters<Search['askTaskModel']>[1],
  ): Promise<ReplyText> {
    const { step, system, temperature = task.sampling.temperature, maxTokens } = asking;
    const messages: Message[] = [{ role: 'user', content: request }];
    if (system) messages.unshift({ role: 'system', content: system });
    const within = (cap: number): Promise<ReplyText> =>
      sendAndCount('judge', () => ask(task, 'judge', step, messages, { temperature, maxTokens: cap }));
    const said = await within(Math.min(maxTokens, task.sampling.maxTokens));
    // Asks again with the full cap if a short one ran out before any text, as it can with a model that thinks first.
    return said.cut && !said.text && maxTokens < task.sampling.maxTokens
      ? within(task.sampling.maxTokens)
      : said;
  }

  return {
    reflect: async (...asked) => (await reflect(...asked)).text,
    askTaskModel: async (...asked) => (await askTaskModel(...asked)).text,
    async propose(request, { count = 1, ...asking }) {
      const { text, cut } = await reflect(
        paragraphs(request, formatProposalRequest(count, withoutContract)),
        asking,
      );
      const prompts = readProposals(text, count, cut);
      counting('proposals', prompts[0]);
      return prompts;
    },
    async askVerdict(request, asking, read) {
      const { text, cut } = await reflect(request, asking);
      return counting('verdicts', cut ? undefined : read(text));
    },
    async askRating(request, asking, read) {
      const { text, cut } = await askTaskModel(request, asking);
      // A cut reply is still read, since the cap often cuts only its explanation. A number at the cut may be half of one.
      return counting('verdicts', read(cut ? text.replace(/[\d./ ]{1,20}(?:out(?: of)?)?$/, '') : text));
    },
    usage: () => ({ judge: sumUsage(spent.judge), reflection: sumUsage(spent.reflection) }),
    readings,
  };
}
