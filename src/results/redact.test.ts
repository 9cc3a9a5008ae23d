import { expect, it } from 'vitest';
import { madeUp, resultOf } from '../../test/support/results.ts';
import { encodePrediction } from './codec.ts';
import { redactResult, redactTrace } from './redact.ts';

it('drops every text, wherever it stands, and keeps letters and counts', () => {
  const text = 'a SECRET text';
  const calls = [
    { id: 'c1', name: 'calculator', arguments: text },
    { id: text, name: text, arguments: text },
  ];
  const messages = [
    { role: 'system', content: text },
    { role: 'user', content: text, name: 'critic' },
    { role: 'assistant', content: text, reasoning: text, echo: { text }, tool_calls: calls },
    { role: 'tool', content: text, tool_call_id: 'c1' },
  ];
  const prediction = {
    question: text,
    choices: [text, text],
    raw: text,
    error: `EndpointError: HTTP 400: ${text}`,
    votes: { B: 1 },
    per_agent: [{ agent_id: 0, seed: 1, answer: 'B', raw: text }],
    per_peer: [{ peer: 0, letter: 'B', raw_tail: text }],
    by_stage: { critic: text },
    custom_extra: text,
  };
  const rollout = madeUp(0, 'wrong', { prediction, trace: { turns: [{ role: 'solver', messages }] } });
  const whole = resultOf(rollout);
  const redacted = redactResult(whole);
  const result = { prediction: encodePrediction(redacted), trace: redactTrace(rollout.trace) };

  expect(JSON.stringify(result)).not.toContain('SECRET');
  expect(result.prediction).toMatchObject({
    predicted_letter: 'B',
    votes: { B: 1 },
    per_agent: [{ answer: 'B' }],
    per_peer: [{ letter: 'B' }],
    total_tokens: 15,
    error: 'EndpointError: HTTP 400 (redacted)',
    redacted: true,
  });
  expect(result.trace.turns[0].messages[2].tool_calls[0].name).toBe('calculator');
  expect([redactResult(redacted), redactTrace(result.trace)]).toEqual([redacted, result.trace]);
  expect(whole.reply).toBe(text);
});
