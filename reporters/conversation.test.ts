import { expect, it } from 'vitest';
import { formatConversation } from './conversation.ts';

const turn = (role, seat, round, messages, finish = 'stop') => ({
  role,
  seat,
  round,
  seed: 0,
  messages,
  finish,
});
const says = (content) => [{ role: 'assistant', content }];

it('shows reasoning, tool calls and their results readably', () => {
  const tool_calls = [
    { id: '1', name: 'calculator', arguments: '{"expression":"2 * 3"}' },
    { id: '2', name: 'calculator', arguments: '{broken' },
  ];
  const messages = [
    { role: 'assistant', content: 'Let me see.', reasoning: 'Hmm.', tool_calls },
    { role: 'tool', content: '6', tool_call_id: '1' },
  ];
  expect(formatConversation({ turns: [turn('solver', 0, 0, messages, 'length')] })).toEqual([
    {
      label: 'assistant',
      text: '[reasoning]\nHmm.\n[end of reasoning]\n\nLet me see.\n\nCalls calculator\n  expression: 2 * 3\n\nCalls calculator: {broken',
    },
    { label: 'calculator result', text: '6' },
    { label: 'note', text: 'The token cap cut this reply short.' },
  ]);
});

it('names the seat and round only where they tell turns apart', () => {
  const turns = [
    turn('debater', 0, 0, says('a')),
    turn('debater', 1, 0, says('b')),
    turn('debater', 0, 1, says('c')),
    turn('judge', 0, 0, [], 'error'),
  ];
  expect(formatConversation({ turns }).map(({ label }) => label)).toEqual([
    'debater 0 · round 1 · assistant',
    'debater 1 · round 1 · assistant',
    'debater 0 · round 2 · assistant',
    'judge · note',
  ]);
});
