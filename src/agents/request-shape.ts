import type { RelayRequest } from '../core/chat.ts';
import { hashJson } from '../util/hash.ts';

/** The conversation itself, and fields that name a session or only choose how the reply travels. */
const NO_SETTING =
  /^(messages|input|system|instructions|tools|stream(_options)?|previous_response_id|thread|user|metadata|prompt_cache_key|safety_identifier|contents|system_?[iI]nstruction|prompt|promptVariables|toolConfig|requestMetadata|headers)$/;

/**
 * Hashes of the prompt, tools and settings of the request that opens a conversation. The question and the run's model
 * are left out, so that it is the same for every case and run until the agent's code changes.
 */
export function hashRequestShape(
  { messages, json, model }: RelayRequest,
  question: string,
  runModel: string,
): string {
  const system = messages.filter(({ role }) => role === 'system');
  const prompts = (system.length > 0 ? system : messages.slice(0, 1)).map(({ content }) =>
    content.split(question || '\0'),
  );
  const settings = Object.entries({ ...json, model }).filter(
    ([name, value]) => !NO_SETTING.test(name) && value !== runModel,
  );
  return [prompts, [json.tools, json.toolConfig].flatMap((part) => part ?? []), Object.fromEntries(settings)]
    .map((part) => hashJson(part).slice(0, 6))
    .join('.');
}
