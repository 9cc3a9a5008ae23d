import type { Reply } from '../../core/chat.ts';

// Only a reply that is known to be whole, capped or filtered may be scored and stored. Any reason that is not
// listed here is an error.

const WHOLE = ['stop', 'tool_calls', 'function_call', 'eos', 'eos_token', 'end_turn', 'stop_sequence'];

const CAPPED = [
  'length',
  'model_length',
  'max_tokens',
  'max_output_tokens',
  'max_completion_tokens',
  'model_context_window_exceeded',
  // vLLM ends a reply that has started to loop.
  'repetition',
];

/** As a finish reason, or as the code of an error. */
const FILTERED = [
  'content_filter',
  'content_filtered',
  'content_policy_violation',
  'invalid_prompt',
  'data_inspection_failed',
  'guardrail_intervened',
  'prohibited_content',
  'recitation',
  'refusal',
  'responsibleaipolicyviolation',
  'safety',
];

/** Gemini adds its cause after a colon, as in `content_filter: RECITATION`. */
export function isFilterCode(code: string): boolean {
  return FILTERED.includes(code.toLowerCase().split(':', 1)[0] ?? '');
}

/** Gemini's reason, as in `function_call_filter: MALFORMED_FUNCTION_CALL`. */
export function isMalformedCall(reason: string): boolean {
  return /\bmalformed_function_call$/i.test(reason);
}

/** Undefined for a reason that does not show the reply to be usable. */
export function readFinishReason(reason: string): Reply['finish'] | undefined {
  if (WHOLE.includes(reason.toLowerCase())) return 'stop';
  if (CAPPED.includes(reason.toLowerCase())) return 'length';
  return isFilterCode(reason) ? 'refused' : undefined;
}
