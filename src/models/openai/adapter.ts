import type { ChatRequest } from '../../core/chat.ts';
import { joinUserMessages } from './alternation.ts';
import { ECHOED } from './chat-api.ts';
import type { EndpointOptions } from './options.ts';
import type { ServerError } from './server-error.ts';
import { asObjects, type Json, type WireFormat } from './wire.ts';
import { BAD_REQUEST, findFigure, says } from './wordings.ts';

export const CAPS = ['max_tokens', 'max_completion_tokens', 'max_output_tokens'];
/** In the order in which we give them up, when a server objects to several at once. */
const OPTIONAL = ['top_p', 'temperature', 'seed', 'random_seed', 'stop', 'include'];
/** Not `seed`: the user sets the run's, which has other uses, and each request's own is ours. */
const OPTION_NAMES: Record<string, 'topP' | 'temperature'> = { top_p: 'topP', temperature: 'temperature' };
/** A cap that leaves less of the window than this for the prompt cannot work for a run. */
const PROMPT_ROOM = 1024;
/** Taken off a fitted cap, try by try: some servers count a prompt roughly, or want the sum to be under the window. */
const FIT_MARGINS = [0, 64];
/** A cap that is refused as too large, with no limit named, is halved down to this. */
const LEAST_CAP = 1024;
const SERVER_DEFAULT = "the server's own default applies, which may be far lower";

const OBJECTION =
  /unsupported|support|unrecognized|unknown|unexpected|extra|not (allowed|permitted)|invalid(?!_request)|must|should|cannot|only|deprecated|too large|range|exceed/i;
const REQUIRED = /missing|passed back|required/i;
const CAP_MENTIONED = /max_\w*tokens|(in|for) the (completion|output)|messages or completion|output tokens/i;

/** The token caps that one request has been sent again with. Null is none at all. */
export type Refits = (number | null)[];

/** What to do about a refused request. `refit`: send this one request again with that token cap. */
export type Remedy = 'resend' | 'context' | { refit: number | null } | { fatal: string } | undefined;

/** Writes requests, and learns which of our defaults a server refuses. */
export interface Adapter {
  /** One sentence for each change made so far. */
  notes(): string[];
  /** Grows with each change, so that a refusal of an older body is known to be stale. */
  version(): number;
  write(request: ChatRequest, refits?: Refits): Json;
  remedy(serverError: ServerError, request: ChatRequest, sent: Json, refits: Refits): Remedy;
}

/** The vendor fields and names on the messages that were sent. */
function listMessageFields(sent: Json): string[] {
  const messages = asObjects(sent.messages);
  const holders = [...messages, ...messages.flatMap((message) => asObjects(message.tool_calls))];
  return [...ECHOED, 'name'].filter((field) => holders.some((holder) => field in holder));
}

function findBlamedFields({ words, param }: ServerError, fields: string[]): string[] {
  const named = param.split('.').filter((part) => fields.includes(part));
  if (!OBJECTION.test(words) && named.length === 0) return [];
  const tokens = new Set(words.split(/\W+/));
  return (named.length > 0 ? named : fields.filter((field) => tokens.has(field))).filter((field) => {
    if (field === 'name')
      return (
        /messages\S*\.name\b|['"`]name['"`]/.test(`${param} ${words}`) &&
        !/function|tool/.test(`${param} ${words}`)
      );
    if (!ECHOED.includes(field)) return true;
    return !REQUIRED.test(words) && !/reasoning (model|effort)/i.test(field === 'reasoning' ? words : '');
  });
}

export function createAdapter({ model, userSet, notify }: EndpointOptions, wire: WireFormat): Adapter {
  /** By topic, so that a later change takes the place of the one that it undoes. */
  const notes = new Map<string, string>();
  const dropped = new Set<string>();
  let version = 0;
  let capName = wire.cap;
  let capLimit = Number.POSITIVE_INFINITY;
  let seedRenamed = false;
  let alternating = false;

  function note(sentence: string, topic = sentence): void {
    if (notes.get(topic) === sentence) return;
    notes.set(topic, sentence);
    notify(sentence);
  }

  function recordChange(sentence: string, topic?: string): Remedy {
    note(sentence, topic);
    version++;
    return 'resend';
  }

  /** The option through which the user set a field, if they did. */
  function findUserOption(field: string, { extraBody = {} }: ChatRequest): string | undefined {
    if (field in extraBody && userSet.has('extraBody')) return 'extraBody';
    const option = CAPS.includes(field) ? 'maxTokens' : OPTION_NAMES[field];
    return option && userSet.has(option) ? option : undefined;
  }

  function write(request: ChatRequest, refits: Refits = []): Json {
    const { extraBody = {}, maxTokens } = request;
    const messages = alternating ? joinUserMessages(request.messages) : request.messages;
    const body: Json = { model, ...wire.write({ ...request, messages }, dropped) };
    const refit = refits.at(-1);
    if (refit !== null && !CAPS.some((name) => name in extraBody))
      body[capName] = Math.min(refit ?? maxTokens, capLimit);
    if (seedRenamed) Object.assign(body, { seed: undefined, random_seed: body.seed });
    Object.assign(body, extraBody);
    for (const field of dropped) if (!findUserOption(field, request)) delete body[field];
    return body;
  }

  /** Fits the token cap to the window where it can, since servers such as vLLM count the cap against it. */
  function handleOverflow(
    serverError: ServerError,
    cap: number,
    owner: string | undefined,
    refits: Refits,
  ): Remedy {
    const { words, shown } = serverError;
    const [window, prompt] = [findFigure(serverError, 'window'), findFigure(serverError, 'prompt')];
    if (!cap || refits.includes(null) || prompt >= window || !(cap >= window || CAP_MENTIONED.test(words)))
      return 'context';
    const impossible = window - cap < Math.min(PROMPT_ROOM, window / 2);
    if (owner && impossible) {
      return {
        fatal: `A token cap of ${cap} leaves no room for a prompt in ${model}'s window (${shown}). Lower ${owner}.`,
      };
    }
    if (owner) {
      note(
        `Some prompts do not fit the model's window beside a token cap of ${cap}, and count as truncated: lower ${owner}.`,
      );
      return 'context';
    }
    const windowIsDefault = says(serverError, 'windowIsDefaultCap');
    const room = window - prompt - (FIT_MARGINS[refits.length] ?? Number.NaN);
    if (!windowIsDefault && room > 0) {
      note(
        `Where the default token cap does not fit the model's window of ${window}, it is the window less the prompt.`,
      );
      return { refit: room };
    }
    const instead = windowIsDefault ? 'the window is the cap' : SERVER_DEFAULT;
    if (impossible && refits.length === 0) {
      dropped.add(capName);
      return recordChange(
        `The default token cap of ${cap} does not fit the model's window of ${window}, so ${instead}.`,
        'cap',
      );
    }
    note(`The default token cap is left out where the prompt leaves less room than that, so ${instead}.`);
    return { refit: null };
  }

  function lowerCap(limit: number): Remedy {
    capLimit = limit;
    return recordChange(`The server refused the default token cap, so it is ${limit}.`, 'cap');
  }

  function drop(field: string, isOnMessages: boolean): Remedy {
    dropped.add(field);
    if (CAPS.includes(field))
      return recordChange(`The server refused ${field}, so ${SERVER_DEFAULT}.`, 'cap');
    const sentence = `The server refused ${field}${isOnMessages ? ' on messages' : ''}, so it is left out.`;
    return recordChange(sentence, field);
  }

  function remedy(serverError: ServerError, request: ChatRequest, sent: Json, refits: Refits): Remedy {
    const { words, shown } = serverError;
    const capField = CAPS.find((name) => name in sent) ?? capName;
    const cap = Number(sent[capField] ?? 0);
    const capOwner = findUserOption(capField, request);
    const limit = findFigure(serverError, 'capLimit');

    if (says(serverError, 'rolesMustAlternate')) {
      if (alternating) return undefined;
      alternating = true;
      return recordChange(
        "The model's chat template wants turns to alternate, so neighbouring user messages are joined.",
      );
    }
    if (says(serverError, 'overRateLimit')) {
      // A limit of tokens a minute, which counts the cap as if it were spent.
      const perMinute = findFigure(serverError, 'tokensPerMinute');
      if (!capOwner && cap > perMinute / 2) return lowerCap(Math.floor(perMinute / 2));
      if (!(cap >= perMinute)) return undefined;
      return {
        fatal: `A token cap of ${cap} is over the account's rate limit (${shown}). Lower ${capOwner}.`,
      };
    }
    if (!BAD_REQUEST.includes(serverError.status)) return undefined;
    const isOutputLimit = limit < cap && !findFigure(serverError, 'window') && CAP_MENTIONED.test(words);
    if (says(serverError, 'overflow') && !isOutputLimit)
      return handleOverflow(serverError, cap, capOwner, refits);
    if (says(serverError, 'seedRenamed') && !seedRenamed && !('seed' in (request.extraBody ?? {}))) {
      seedRenamed = true;
      return recordChange('The server refused seed, so it is sent as random_seed.', 'random_seed');
    }

    const fields = [...OPTIONAL, ...CAPS, ...Object.keys(request.extraBody ?? {})].filter(
      (name) => sent[name] !== undefined,
    );
    // SGLang blames the cap under a name other than the one that was sent.
    const suspects = [...fields, ...(cap ? CAPS : []), ...listMessageFields(sent)];
    const culprits = findBlamedFields(serverError, suspects).map((field) =>
      CAPS.includes(field) ? capField : field,
    );
    const renamable = capField === 'max_tokens' && !(capField in (request.extraBody ?? {})) && !(limit < cap);
    if (culprits.includes(capField) && renamable && says(serverError, 'capRenamed')) {
      capName = 'max_completion_tokens';
      return recordChange(
        'The server refused max_tokens, so the token cap is sent as max_completion_tokens.',
      );
    }
    const ours = culprits.find((field) => !findUserOption(field, request));
    if (ours === capField && limit > 0 && limit < cap) return lowerCap(limit);
    if (ours === capField && says(serverError, 'capTooLarge') && cap >= 2 * LEAST_CAP)
      return lowerCap(Math.floor(cap / 2));
    if (ours && !dropped.has(ours)) return drop(ours, !fields.includes(ours));
    const [theirs] = culprits;
    if (ours || !theirs) return undefined;
    return {
      fatal: `${model} refuses ${theirs} (${shown}). Change or unset ${findUserOption(theirs, request)}.`,
    };
  }

  return { notes: () => [...notes.values()], version: () => version, write, remedy };
}
