import type { Prediction, Rollout, Trace } from '../core/case-result.ts';
import type { Message } from '../core/chat.ts';

/** A model chooses the names in its tool calls, and may put anything there. */
function identifier(name: string): string {
  return /^[\w.:-]{1,64}$/.test(name) ? name : '';
}

function redactedMessage(message: Message): Message {
  const content = '';
  if (message.role === 'tool')
    return { role: 'tool', content, tool_call_id: identifier(message.tool_call_id) };
  if (message.role === 'user' && message.name)
    return { role: 'user', content, name: identifier(message.name) };
  if (message.role !== 'assistant' || !message.tool_calls) return { role: message.role, content };
  const tool_calls = message.tool_calls.map(({ id, name }) => ({
    id: identifier(id),
    name: identifier(name),
    arguments: '',
  }));
  return { role: 'assistant', content, tool_calls };
}

/** A server's complaint may quote the request, so only its kind and HTTP status stay. */
function redactedError(error: string): string {
  const kind = /^\w*(Error|Exception)\b/.exec(error)?.[0] ?? 'Error';
  return [`${kind}:`, /\bHTTP \d{3}\b/.exec(error)?.[0], '(redacted)'].filter(Boolean).join(' ');
}

/** Fields that hold no text. Any other, such as a user's topology may add, is dropped. */
const KEPT = new Set<string>([
  'id',
  'correct_letter',
  'predicted_letter',
  'correct',
  'votes',
  'winner',
  'n_messages',
  'communication_format',
  'communication_parse_rate',
  'communication_all_parse_ok',
  'latency_s',
  'prompt_tokens',
  'completion_tokens',
  'total_tokens',
  'n_llm_calls',
  'n_tool_calls',
  'repeat',
  'domain',
  'status',
  'format_version',
  'partial',
] satisfies (keyof Prediction)[]);

export function redactedPrediction(prediction: Prediction): Prediction {
  const { choices, error, per_agent, per_peer, by_stage } = prediction;
  const kept: object = Object.fromEntries(Object.entries(prediction).filter(([field]) => KEPT.has(field)));
  return {
    ...(kept as Prediction),
    question: '',
    choices: choices.map(() => ''),
    raw: '',
    error: error && redactedError(error),
    ...(per_agent && {
      per_agent: per_agent.map(({ agent_id, seed, answer }) => ({ agent_id, seed, answer, raw: '' })),
    }),
    ...(per_peer && { per_peer: per_peer.map(({ peer, letter }) => ({ peer, letter, raw_tail: '' })) }),
    ...(by_stage && { by_stage: Object.fromEntries(Object.keys(by_stage).map((role) => [role, ''])) }),
    redacted: true,
  };
}

function redactedTrace(trace: Trace): Trace {
  const turns = trace.turns.map((turn) => ({ ...turn, messages: turn.messages.map(redactedMessage) }));
  return { ...trace, turns, scored: trace.scored.map(() => ''), redacted: true };
}

/** The same rollout with no question, option or reply text. Letters and counts stay. */
export function redacted({ prediction, trace, tally }: Rollout): Rollout {
  return { prediction: redactedPrediction(prediction), trace: redactedTrace(trace), tally };
}
