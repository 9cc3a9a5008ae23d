import type { ChatRequest } from '../../core/chat.ts';
import { ECHOED } from './chat-api.ts';
import { OVERFLOW, TOO_LARGE } from './faults.ts';
import type { EndpointOptions } from './options.ts';
import type { ServerError } from './server-error.ts';
import { asObjects, type Json, type WireFormat } from './wire.ts';

const CAPS = ['max_tokens', 'max_completion_tokens', 'max_output_tokens'];
/** In the order in which we give them up, when a server objects to several at once. */
const OPTIONAL = ['top_p', 'temperature', 'seed', 'stop', 'include'];
const OPTION_NAMES: Record<string, 'topP' | 'temperature' | 'seed'> = {
  top_p: 'topP',
  temperature: 'temperature',
  seed: 'seed',
};
/** A cap that leaves less of the window than this for the prompt cannot work for a run. */
const PROMPT_ROOM = 1024;

const OBJECTION =
  /unsupported|support|unrecognized|unknown|unexpected|extra|not (allowed|permitted)|invalid(?!_request)|must|should|cannot|only|deprecated|too large|range|exceed/i;
const REQUIRED = /missing|passed back|required/i;
const WINDOW =
  /(?:context length(?: is| of)?(?: only)?|max_model_len\D{0,20}|model length of|max_new_tokens. must be <=)\s*\(?(\d+)/i;
const PROMPT =
  /(\d+) (?:in the messages|in your prompt|input tokens|of text input|tokens from the input)|resulted in (\d+)/i;
const CAP_MENTIONED = /max_\w*tokens|(in|for) the (completion|output)|messages or completion|output tokens/i;
const CAP_LIMIT =
  /(?:at most|less than or equal to|<=|up to|maximum(?: value)?(?: is| of)?|\[\d+,|between \d+ and|\d+ >)\W*(\d+)/i;

/** What to do about a refused request. `uncapped`: send this one request again without a token cap. */
export type Remedy = 'resend' | 'uncapped' | 'context' | { fatal: string } | undefined;

/** Writes requests, and learns which of our defaults a server refuses. */
export interface Adapter {
  /** One sentence for each change made so far. */
  notes: string[];
  /** Grows with each change, so that a refusal of an older body is known to be stale. */
  version(): number;
  write(request: ChatRequest, uncapped?: boolean): Json;
  remedy(serverError: ServerError, request: ChatRequest, sent: Json): Remedy;
}

function findNumber(pattern: RegExp, words: string): number {
  return Number(
    pattern
      .exec(words.replace(/(?<=\d),(?=\d{3}\b)/g, ''))
      ?.slice(1)
      .find(Boolean),
  );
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
  const notes: string[] = [];
  const dropped = new Set<string>();
  let version = 0;
  let capName = wire.cap;
  let capLimit = Number.POSITIVE_INFINITY;

  function note(sentence: string): void {
    if (notes.includes(sentence)) return;
    notes.push(sentence);
    notify(sentence);
  }

  function recordChange(sentence: string): Remedy {
    note(sentence);
    version++;
    return 'resend';
  }

  /** The option through which the user set a field, if they did. */
  function findUserOption(field: string, { extraBody = {} }: ChatRequest): string | undefined {
    if (field in extraBody && userSet.has('extraBody')) return 'extraBody';
    const option = CAPS.includes(field) ? 'maxTokens' : OPTION_NAMES[field];
    return option && userSet.has(option) ? option : undefined;
  }

  function write(request: ChatRequest, uncapped = false): Json {
    const { extraBody = {}, maxTokens } = request;
    const body: Json = { model, ...wire.write(request, dropped) };
    if (!uncapped && !CAPS.some((name) => name in extraBody)) body[capName] = Math.min(maxTokens, capLimit);
    Object.assign(body, extraBody);
    for (const field of dropped) if (!findUserOption(field, request)) delete body[field];
    return body;
  }

  /** Servers such as vLLM count the token cap against the window, so the prompt may not be to blame. */
  function handleOverflow({ words, shown }: ServerError, cap: number, owner: string | undefined): Remedy {
    const window = findNumber(WINDOW, words);
    if (!cap || findNumber(PROMPT, words) >= window || !(cap >= window || CAP_MENTIONED.test(words)))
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
    if (impossible) {
      dropped.add(capName);
      return recordChange(
        `The default token cap of ${cap} does not fit the model's window of ${window}, so the window is the cap.`,
      );
    }
    note(`The default token cap of ${cap} is left out where the prompt leaves less room than that.`);
    return 'uncapped';
  }

  function lowerCap(limit: number): Remedy {
    capLimit = limit;
    return recordChange(`The server refused the default token cap, so it is ${limit}.`);
  }

  function remedy(serverError: ServerError, request: ChatRequest, sent: Json): Remedy {
    const { words, shown } = serverError;
    const capField = CAPS.find((name) => name in sent) ?? capName;
    const cap = Number(sent[capField] ?? 0);
    const capOwner = findUserOption(capField, request);
    const limit = findNumber(CAP_LIMIT, words);

    if (TOO_LARGE.test(words)) {
      // A limit of tokens a minute, which counts the cap as if it were spent.
      const perMinute = findNumber(/limit:? (\d+)/i, words);
      if (!capOwner && cap > perMinute / 2) return lowerCap(Math.floor(perMinute / 2));
      if (!(cap >= perMinute)) return undefined;
      return {
        fatal: `A token cap of ${cap} is over the account's rate limit (${shown}). Lower ${capOwner}.`,
      };
    }
    if (OVERFLOW.test(words) && !(limit < cap && !WINDOW.test(words) && CAP_MENTIONED.test(words))) {
      return handleOverflow(serverError, cap, capOwner);
    }

    const fields = [...OPTIONAL, ...CAPS, ...Object.keys(request.extraBody ?? {})].filter(
      (name) => name in sent,
    );
    const culprits = findBlamedFields(serverError, [...fields, ...listMessageFields(sent)]);
    const renamable = capField === 'max_tokens' && !(capField in (request.extraBody ?? {})) && !(limit < cap);
    if (
      culprits.includes(capField) &&
      renamable &&
      /max_completion_tokens\W* instead|unsupported|not supported/i.test(words)
    ) {
      capName = 'max_completion_tokens';
      return recordChange(
        'The server refused max_tokens, so the token cap is sent as max_completion_tokens.',
      );
    }
    const ours = culprits.find((field) => !findUserOption(field, request));
    if (ours === capField && limit > 0 && limit < cap) return lowerCap(limit);
    if (ours && !dropped.has(ours)) {
      dropped.add(ours);
      return recordChange(
        `The server refused ${fields.includes(ours) ? ours : `${ours} on messages`}, so it is left out.`,
      );
    }
    const [theirs] = culprits;
    if (ours || !theirs) return undefined;
    return {
      fatal: `${model} refuses ${theirs} (${shown}). Change or unset ${findUserOption(theirs, request)}.`,
    };
  }

  return { notes, version: () => version, write, remedy };
}
