import type { ServerError } from './server-error.ts';

/** Only these say that the request itself is at fault. */
export const BAD_REQUEST = [400, 413, 422];

interface Wording {
  means: string;
  /** Who words it so. */
  from: string;
  /** Matched against the error's message, type and code, then `param=` and the field that it blames. */
  pattern: RegExp;
  /** Under any other status the words mean nothing. Without a list, the caller has judged the status. */
  statuses?: readonly number[];
}

// biome-ignore format: one wording a line reads as the table that it is
/** What providers' errors mean. A meaning that makes a failure a result must list its statuses. */
const WORDINGS = [
  { means: 'spentCredit', from: 'OpenAI, DeepSeek, OpenRouter', pattern: /insufficient_quota|credit_balance|(spend|usage)_limit_exceeded|insufficient (balance|credits)|key limit exceeded/i },
  { means: 'spentCredit', from: 'Anthropic', pattern: /credit balance is too low/i },
  { means: 'capOverCredit', from: 'OpenRouter', pattern: /more credits, or fewer max_tokens/i, statuses: [402] },
  { means: 'noQuota', from: 'Gemini', pattern: /quota exceeded.*\blimit: 0(?!\.?\d)/is, statuses: [429] },
  { means: 'passingQuota', from: 'DashScope', pattern: /^Allocated quota exceeded/i, statuses: [429] },
  { means: 'overRateLimit', from: 'OpenAI, Groq', pattern: /request too large/i },

  { means: 'badKey', from: 'many', pattern: /invalid_api_key|(invalid|incorrect|missing|expired|revoked) api.?key|api.?key (is |was )?(not valid|invalid|expired|revoked)/i },
  { means: 'unknownModel', from: 'many', pattern: /model_not_found|\bmodel\b(?: \S+)? (?:is |was |does )?not (found|exist)|(unknown|invalid|no such) model|not a valid model|no endpoints found for|access to (the )?model|param=model$/i },
  { means: 'unknownDeployment', from: 'Azure', pattern: /DeploymentNotFound/, statuses: [404] },
  { means: 'needsResponses', from: 'OpenAI', pattern: /v1\/responses|responses api|tools with reasoning_effort/i },
  { means: 'noTools', from: 'vLLM, llama.cpp, Ollama, OpenRouter', pattern: /enable-auto-tool-choice|--jinja|support (tool|function)|\b(tools?|tool.(use|call\w*)|function.call\w*)\W* (is |are )?(not |un)(supported|enabled)|(unsupported|unrecognized|unknown)[\w ]*\W+tools\b|body\.tools: extra/i },
  { means: 'noTools', from: 'OpenAI', pattern: /param=tools$/, statuses: BAD_REQUEST },
  { means: 'moderation', from: 'many', pattern: /moderat|flagged|content.?(policy|filter|management)|safety|guardrail|invalid_prompt|violat|blocked/i },

  { means: 'streamRequired', from: 'Together', pattern: /streaming_required|only supports? stream/i },
  { means: 'streamRequired', from: 'DashScope, ModelScope', pattern: /\bnon-?stream/i },
  { means: 'streamRequired', from: 'Fireworks', pattern: /must have stream=true|\bstream\W* must be (set to )?true/i },
  { means: 'streamRefused', from: 'OpenAI', pattern: /verified to stream|param=stream$/i, statuses: [...BAD_REQUEST, 403] },
  { means: 'streamRefused', from: 'many', pattern: /\bstream(ing)?\b[^.]{0,40}(not (yet |currently )?(supported|allowed|permitted|implemented)|unsupported|disabled|must be false)|(not support|unsupported|unrecognized|unknown (name|field|parameter))[^.]{0,40}\bstream(ing)?\b/i, statuses: [...BAD_REQUEST, 501] },
  { means: 'streamRefused', from: 'older llama.cpp', pattern: /^Cannot use tools with stream/, statuses: [400, 500] },
  { means: 'streamOptionsRefused', from: 'Mistral, older Azure', pattern: /stream_options|include_usage/ },

  { means: 'overflow', from: 'many', pattern: /context.(length|size|window)|max_model_len|max_new_tokens. must|maximum model length|(prompt|input) is too long|maximum (number of tokens|prompt length)/i },
  { means: 'cacheFull', from: 'llama.cpp, when parallel requests fill it between them', pattern: /context size has been exceeded/i },
  { means: 'windowIsDefaultCap', from: 'vLLM', pattern: /'max_tokens' or 'max_completion_tokens' is too large|^You passed \d+ input tokens|at least \d+ input tokens|max_model_len/i },
  { means: 'capTooLarge', from: 'many', pattern: /too (large|high|big)|exceed|out of range/i },
  { means: 'capRenamed', from: 'OpenAI', pattern: /max_completion_tokens\W* instead|unsupported|not supported/i },
  { means: 'capSpent', from: 'OpenAI', pattern: /^Could not finish the message because max_tokens/i, statuses: [400] },
  { means: 'seedRenamed', from: 'Mistral', pattern: /body\.seed: Extra inputs.* invalid_request_error/s },
  { means: 'rolesMustAlternate', from: 'chat templates, through vLLM or llama.cpp', pattern: /roles must alternate/i, statuses: [...BAD_REQUEST, 500] },

  { means: 'malformedCall', from: 'Groq', pattern: /\btool_use_failed\b/, statuses: [400] },
  { means: 'malformedCall', from: 'Ollama', pattern: /^error parsing tool call/, statuses: [500] },
  { means: 'unparsedOutput', from: 'llama.cpp', pattern: /^Failed to parse input at pos \d|does not match the expected peg-native format/, statuses: [500] },
] as const satisfies readonly Wording[];

export type Meaning = (typeof WORDINGS)[number]['means'];

export function says({ words, param, status }: ServerError, meaning: Meaning): boolean {
  return WORDINGS.some(
    ({ means, pattern, statuses }: Wording) =>
      means === meaning && (statuses?.includes(status) ?? true) && pattern.test(`${words} param=${param}`),
  );
}

// biome-ignore format: as above
/** The figures that errors name, each in the first group that matches. */
const FIGURES = {
  window: /(?:context length(?: is| of)?(?: only)?|max_model_len\D{0,20}|model length of|max_new_tokens. must be <=)\s*\(?(\d+)/i,
  prompt: /(\d+) (?:in the messages|in your prompt|input tokens|.inputs. tokens|of text input|tokens from the input)|(?:resulted in|keep the first) (\d+)/i,
  capLimit: /(?:at most|less than or equal to|<=|up to|maximum(?: value)?(?: is| of)?|\[\d+,|between \d+ and|\d+ >|with max_tokens >)\W*(\d+)/i,
  tokensPerMinute: /limit:? (\d+)/i,
  secondsToWait: /retry in (\d+(?:\.\d+)?)s\b/i,
};

/** NaN when the error does not name it. */
export function findFigure({ words }: ServerError, figure: keyof typeof FIGURES): number {
  const found = FIGURES[figure].exec(words.replace(/(?<=\d),(?=\d{3}\b)/g, ''));
  return Number(found?.slice(1).find(Boolean));
}
