import type { AssistantMessage, Reply } from '../../core/chat.ts';
import { emptyReply, malformedCallReply } from './wire.ts';

// Only a reply that is known to be whole, capped or filtered may be scored and stored. Any reason that is not
// listed here is an error.

const WHOLE = [
  'stop',
  'tool_calls',
  'function_call',
  'tool_use',
  'eos',
  'eos_token',
  'end_turn',
  'stop_sequence',
  // The model's own mistakes, and three pauses that an agent goes on from.
  'schema_enforcement_failed',
  'malformed_model_output',
  'pause_turn',
  'compaction',
  'server_timeout',
];

/** The server failed, so another attempt is no second sample. */
const BROKEN = /^$|error|abort|cancel|fail|timeout|insufficient|queued|in_progress/i;

const CAPPED = [
  'length',
  'model_length',
  'max_tokens',
  'max_output_tokens',
  'max_completion_tokens',
  'model_context_window_exceeded',
  'reasoning_deadline_exceeded',
  'max_messages',
  'too_many_tool_calls',
  'continuation',
  // vLLM ends a reply that has started to loop.
  'repetition',
];

/** As a finish reason, or as the code of an error. */
const FILTERED = [
  'bio_policy',
  'blocklist',
  'cyber_policy',
  'misalignment_policy_violation',
  'content_filter',
  'content_filtered',
  'content_policy_violation',
  'image_prohibited_content',
  'image_recitation',
  'image_safety',
  'invalid_prompt',
  'data_inspection_failed',
  'guardrail_intervened',
  'language',
  'model_armor',
  'prohibited_content',
  'recitation',
  'refusal',
  'responsibleaipolicyviolation',
  'safety',
  'spii',
];

/** Gemini adds its cause after a colon, as in `content_filter: RECITATION`. */
export function isFilterCode(code: string): boolean {
  return FILTERED.includes(code.toLowerCase().split(':', 1)[0] ?? '');
}

/** Gemini's and Bedrock's reasons, also as in `function_call_filter: MALFORMED_FUNCTION_CALL`. */
export function isMalformedCall(reason: string): boolean {
  return /\b(malformed_function_call|unexpected_tool_call|malformed_tool_use)$/i.test(reason);
}

/** Undefined for a reason that does not show the reply to be usable. */
export function readFinishReason(reason: string): Reply['finish'] | undefined {
  if (WHOLE.includes(reason.toLowerCase())) return 'stop';
  if (CAPPED.includes(reason.toLowerCase())) return 'length';
  return isFilterCode(reason) ? 'refused' : undefined;
}

/** For a reason that is not listed: why the attempt is broken, or else a reply that is billed and never sampled again. */
export function readOtherEnding(
  reason: string,
  billed: Pick<Reply, 'usage' | 'bill'>,
): Omit<Reply, 'seconds'> | string {
  const fault = `the reply ended with "${reason || 'no reason'}"`;
  return BROKEN.test(reason) ? fault : { ...emptyReply('stop'), ...billed, fault };
}

/** The reply that ended for this reason, or why the attempt is broken. */
export function concludeReply(
  reason: string,
  message: AssistantMessage,
  billed: Pick<Reply, 'usage' | 'bill'>,
): Omit<Reply, 'seconds'> | string {
  const finish = readFinishReason(reason);
  if (finish === 'refused') return { ...emptyReply(finish), ...billed };
  if (isMalformedCall(reason)) return { ...malformedCallReply(), ...billed };
  return finish ? { message, finish, ...billed } : readOtherEnding(reason, billed);
}
