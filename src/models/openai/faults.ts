import type { ApiName } from '../../core/chat.ts';
import type { ServerError } from './server-error.ts';
import { BAD_REQUEST, findFigure, type Meaning, says } from './wordings.ts';

/** A longer `Retry-After` is not waited for. */
const MAX_RETRY_AFTER_MS = 600_000;
/** A 504 or 524 that took this many seconds, or a stream that broke after this many, met a gateway's time limit. */
const GATEWAY_SECONDS = { silent: 25, streaming: 100 };

/** Why an attempt brought no reply. */
export interface Fault {
  /**
   * `unreachable`, `broken`, `timeout` and `limited` may pass. `invalid` may be cured by adapting the request.
   * `rejected` ends this request, and `fatal` ends them all.
   */
  kind: 'unreachable' | 'broken' | 'timeout' | 'limited' | 'invalid' | 'rejected' | 'fatal';
  /** Safe to show. For `fatal`, the whole message. */
  reason: string;
  /** Milliseconds that the server asked us to wait. */
  retryAfter?: number;
  serverError?: ServerError;
  /** For a timeout that `timeout` would not cure. */
  cure?: string;
  /** How long the attempt took, and whether its answer was a stream. */
  seconds?: number;
  streamed?: boolean;
  /** A stream failed without a status, which the same request unstreamed would have had. */
  unexplained?: boolean;
}

/** What is known of the request that failed. */
export interface RequestFacts {
  server: string;
  model: string;
  api: ApiName;
  /** In place of cures that name our own options, which do not shape an agent's request. */
  cure?: string;
  hasKey: boolean;
  hasTools: boolean;
  /** The request is ours, so a refusal of its form may be cured. */
  adaptable?: boolean;
  /** This server has replied before, so its URL and our key were right. */
  proven: boolean;
}

export function readRetryAfter(headers: Headers): number | undefined {
  const after = headers.get('retry-after') ?? '';
  const waits = [
    Number.parseFloat(headers.get('retry-after-ms') ?? ''),
    /^[\d.]+$/.test(after) ? Number(after) * 1000 : Date.parse(after) - Date.now(),
  ];
  return waits.find((wait) => wait > 0);
}

interface LastingCause {
  applies(error: { status: number; means(meaning: Meaning): boolean }, about: RequestFacts): boolean;
  explain(about: RequestFacts): [cause: string, cure: string];
}

const isClientError = (status: number): boolean => status < 500 && status !== 429;

/** Errors that every other request would meet too. The first that applies is the one. */
const LASTING_CAUSES: LastingCause[] = [
  {
    applies: ({ means }) => means('capOverCredit'),
    explain: () => [
      'says that the credit does not cover the token cap',
      'Add credit, or lower maxTokens (EVAL_MAX_TOKENS).',
    ],
  },
  {
    applies: ({ means }) => means('noQuota'),
    explain: ({ model }) => [
      `gives this key "limit: 0" for ${model}`,
      'Turn on billing, or set MODEL_ID to a model with a quota.',
    ],
  },
  {
    applies: ({ status, means }) => status === 402 || (means('spentCredit') && !means('passingQuota')),
    explain: () => [
      'says that the quota or credit is spent',
      'Add credit or raise the limit, then run again.',
    ],
  },
  {
    applies: ({ status, means }, { api }) =>
      api === 'chat' && isClientError(status) && means('needsResponses'),
    explain: ({ model }) => [
      `refuses this request for ${model} on the chat API`,
      'Set api: responses (EVAL_API=responses).',
    ],
  },
  {
    applies: ({ status, means }, { hasTools }) => hasTools && status !== 429 && means('noTools'),
    explain: ({ model }) => [
      `has no tool calling for ${model}`,
      'Turn it on in the server, or set tools: text (EVAL_TOOLS=text).',
    ],
  },
  {
    applies: ({ means }) => means('unknownDeployment'),
    explain: ({ model }) => [
      `has no deployment named ${model}`,
      "Set MODEL_ID to the deployment's name, which need not be the model's.",
    ],
  },
  {
    applies: ({ status, means }) => isClientError(status) && means('unknownModel'),
    explain: ({ model }) => [`does not serve the model ${model}`, 'Set MODEL_ID to one that it does.'],
  },
  {
    applies: ({ status, means }, { proven }) =>
      status === 401 ||
      (isClientError(status) && means('badKey')) ||
      (status === 403 && !proven && !means('moderation')),
    explain: ({ hasKey }) =>
      hasKey
        ? ['refused the API key', 'Check OPENAI_API_KEY, and what that key may use.']
        : ['wants an API key', 'Set OPENAI_API_KEY.'],
  },
  {
    applies: ({ status }, { proven }) => !proven && (status < 400 || [404, 405, 410].includes(status)),
    explain: ({ api }) => [
      `has no ${api} API at that path`,
      `Check the base URL (OPENAI_BASE_URL), which usually ends in /v1, and MODEL_ID${api === 'responses' ? ', or set api: chat' : ''}.`,
    ],
  },
];

/** Whether a content filter stopped the request. One that is itself down answers with a 5xx, which is an outage. */
export function isFiltered({ filtered, status, statusKnown }: ServerError): boolean {
  return filtered && (!statusKnown || [...BAD_REQUEST, 403, 451].includes(status));
}

function classifyStatus(serverError: ServerError): Fault['kind'] {
  const { status } = serverError;
  if (status === 429) return says(serverError, 'overRateLimit') ? 'invalid' : 'limited';
  // A path that worked and is now gone is a proxy whose server is restarting.
  if (status >= 500 || status < 400 || [404, 408, 409].includes(status)) return 'broken';
  if (!BAD_REQUEST.includes(status)) return 'rejected';
  if (says(serverError, 'cacheFull')) return 'broken';
  return says(serverError, 'moderation') && !says(serverError, 'overflow') ? 'rejected' : 'invalid';
}

/** Judges an HTTP error, or an error inside a 200. */
export function classifyFault(
  http: number,
  headers: Headers,
  given: ServerError,
  about: RequestFacts,
): Fault {
  // OpenRouter's budget for requests in flight frees itself.
  const serverError = given.status === 402 && headers.has('retry-after') ? { ...given, status: 429 } : given;
  const { status, shown } = serverError;
  const means = (meaning: Meaning): boolean => says(serverError, meaning);
  const reason = `HTTP ${http}${shown && `: ${shown}`}`;
  const retryAfter =
    readRetryAfter(headers) ?? (findFigure(serverError, 'secondsToWait') * 1000 || undefined);

  // These come under any status, and may read like a lasting cause: "tools are not supported with streaming".
  if (about.adaptable && (means('streamRefused') || means('rolesMustAlternate')))
    return { kind: 'invalid', reason, serverError };
  const lasting = LASTING_CAUSES.find(({ applies }) => applies({ status, means }, about));
  if (lasting) {
    const [cause, cure] = lasting.explain(about);
    return { kind: 'fatal', reason: `${about.server} ${cause} (${reason}). ${about.cure ?? cure}` };
  }
  let kind = classifyStatus(serverError);
  if (http < 300 && kind === 'invalid' && !means('overflow')) kind = 'broken';
  if (retryAfter && retryAfter > MAX_RETRY_AFTER_MS && (kind === 'limited' || kind === 'broken')) {
    const minutes = Math.ceil(retryAfter / 60_000);
    return {
      kind: 'fatal',
      reason: `${about.server} asks for a wait of ${minutes} minutes (${reason}). Run again after that.`,
    };
  }
  return { kind, reason, retryAfter, serverError };
}

/** Takes a request that a gateway gave up on for a time-out, since it was generated and may be billed all the same. */
export function withGatewayTimeout(fault: Fault, timeScale = 1): Fault {
  const { kind, serverError, streamed, seconds = 0 } = fault;
  const gaveUp = serverError?.status === 504 || serverError?.status === 524;
  const long = seconds >= GATEWAY_SECONDS[gaveUp ? 'silent' : 'streaming'] * timeScale;
  if (kind !== 'broken' || !(gaveUp || streamed) || !long) return fault;
  const cure = gaveUp
    ? 'A gateway gave up waiting. Stream the reply (EVAL_STREAM=on), raise its time limit, or lower maxTokens.'
    : 'If a gateway cuts long replies, raise its time limit or lower maxTokens.';
  return { ...fault, kind: 'timeout', reason: `${fault.reason}, after ${Math.round(seconds)} s`, cure };
}
