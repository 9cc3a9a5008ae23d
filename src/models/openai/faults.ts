import type { ServerError } from './server-error.ts';

/** A longer `Retry-After` is not waited for. */
const MAX_RETRY_AFTER_MS = 600_000;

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
}

/** What is known of the request that failed. */
export interface RequestFacts {
  server: string;
  model: string;
  api: 'chat' | 'responses' | 'messages';
  /** In place of cures that name our own options, which do not shape an agent's request. */
  cure?: string;
  hasKey: boolean;
  hasTools: boolean;
  /** This server has replied before, so its URL and our key were right. */
  proven: boolean;
}

const QUOTA =
  /insufficient_quota|credit_balance|(spend|usage)_limit_exceeded|insufficient (balance|credits)|key limit exceeded/i;
const BAD_KEY =
  /invalid_api_key|(invalid|incorrect|missing|expired|revoked) api.?key|api.?key (is |was )?(not valid|invalid|expired|revoked)/i;
const MODERATION =
  /moderat|flagged|content.?(policy|filter|management)|safety|guardrail|invalid_prompt|violat|blocked/i;
const UNKNOWN_MODEL =
  /model_not_found|\bmodel\b(?: \S+)? (?:is |was |does )?not (found|exist)|(unknown|invalid|no such) model|not a valid model|no endpoints found for|access to (the )?model/i;
const NEEDS_RESPONSES = /v1\/responses|responses api|tools with reasoning_effort/i;
const NO_TOOLS =
  /enable-auto-tool-choice|--jinja|support (tool|function)|\b(tools?|tool.(use|call\w*)|function.call\w*)\W* (is |are )?(not |un)(supported|enabled)|(unsupported|unrecognized|unknown)[\w ]*\W+tools\b|body\.tools: extra/i;
/** The request, with its token cap, is over a limit. Waiting cannot help, whatever the status. */
export const TOO_LARGE = /request too large/i;
export const OVERFLOW =
  /context.(length|size|window)|max_model_len|max_new_tokens. must|maximum model length|(prompt|input) is too long|maximum (number of tokens|prompt length)/i;

export function readRetryAfter(headers: Headers): number | undefined {
  const after = headers.get('retry-after') ?? '';
  const waits = [
    Number.parseFloat(headers.get('retry-after-ms') ?? ''),
    /^[\d.]+$/.test(after) ? Number(after) * 1000 : Date.parse(after) - Date.now(),
  ];
  return waits.find((wait) => wait > 0);
}

/** The cause and the cure of an error that every other request would meet too. */
function findLastingCause(
  status: number,
  { words, param }: ServerError,
  about: RequestFacts,
): [string, string] | undefined {
  const { model, api, hasKey, hasTools, proven } = about;
  if (status === 402 || QUOTA.test(words)) {
    return ['says that the quota or credit is spent', 'Add credit or raise the limit, then run again.'];
  }
  if (status === 429) return undefined;
  if (api === 'chat' && status < 500 && NEEDS_RESPONSES.test(words)) {
    return [`refuses this request for ${model} on the chat API`, 'Set api: responses (EVAL_API=responses).'];
  }
  if (hasTools && (NO_TOOLS.test(words) || (param === 'tools' && status < 500))) {
    return [
      `has no tool calling for ${model}`,
      'Turn it on in the server, or set tools: text (EVAL_TOOLS=text).',
    ];
  }
  if (status >= 500) return undefined;
  if (UNKNOWN_MODEL.test(words) || param === 'model') {
    return [`does not serve the model ${model}`, 'Set MODEL_ID to one that it does.'];
  }
  if (status === 401 || BAD_KEY.test(words) || (status === 403 && !proven && !MODERATION.test(words))) {
    return hasKey
      ? ['refused the API key', 'Check OPENAI_API_KEY, and what that key may use.']
      : ['wants an API key', 'Set OPENAI_API_KEY.'];
  }
  if (!proven && (status < 400 || [404, 405, 410].includes(status))) {
    const other = api === 'responses' ? ', or set api: chat' : '';
    return [
      `has no ${api} API at that path`,
      `Check the base URL (OPENAI_BASE_URL), which usually ends in /v1, and MODEL_ID${other}.`,
    ];
  }
  return undefined;
}

/** Only these say that the request itself is at fault. Under any other, no wording can make a failure a result. */
const BAD_REQUEST = [400, 413, 422];

/** A filter that is itself down answers with a 5xx, which is an outage. */
export function isFiltered(http: number, { filtered, status }: ServerError): boolean {
  return filtered && [...BAD_REQUEST, 403, 451].includes(http < 300 ? (status ?? 400) : http);
}

function classifyStatus(status: number, { words }: ServerError): Fault['kind'] {
  if (status === 429) return TOO_LARGE.test(words) ? 'invalid' : 'limited';
  // A path that worked and is now gone is a proxy whose server is restarting.
  if (status >= 500 || status < 400 || [404, 408, 409].includes(status)) return 'broken';
  if (!BAD_REQUEST.includes(status)) return 'rejected';
  // llama.cpp's words for a cache that its parallel requests filled between them.
  if (/context size has been exceeded/i.test(words)) return 'broken';
  return MODERATION.test(words) && !OVERFLOW.test(words) ? 'rejected' : 'invalid';
}

/** Judges an HTTP error, or an error inside a 200. */
export function classifyFault(
  http: number,
  headers: Headers,
  serverError: ServerError,
  about: RequestFacts,
): Fault {
  const hidden = http < 300;
  const reason = `HTTP ${http}${serverError.shown && `: ${serverError.shown}`}`;
  const retryAfter = readRetryAfter(headers);
  let status = hidden ? (serverError.status ?? 500) : http;
  // OpenRouter's budget for requests in flight frees itself.
  if (status === 402 && headers.has('retry-after')) status = 429;

  const lasting = findLastingCause(status, serverError, about);
  if (lasting)
    return {
      kind: 'fatal',
      reason: `${about.server} ${lasting[0]} (${reason}). ${about.cure ?? lasting[1]}`,
    };
  let kind = classifyStatus(status, serverError);
  if (hidden && kind === 'invalid' && !OVERFLOW.test(serverError.words)) kind = 'broken';
  if (retryAfter && retryAfter > MAX_RETRY_AFTER_MS && (kind === 'limited' || kind === 'broken')) {
    const minutes = Math.ceil(retryAfter / 60_000);
    return {
      kind: 'fatal',
      reason: `${about.server} asks for a wait of ${minutes} minutes (${reason}). Run again after that.`,
    };
  }
  return { kind, reason, retryAfter, serverError };
}
