import { expect, it } from 'vitest';
import { formatConversation } from './conversation.ts';
import { formatOutcome } from './outcome.ts';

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
  expect(formatConversation({ turns: [turn('solver', 0, 0, messages, 'length')] })).toMatchObject([
    {
      label: 'assistant',
      text: '[reasoning]\nHmm.\n[end of reasoning]\n\nLet me see.\n\nCalls calculator\n  expression: 2 * 3\n\nCalls calculator: {broken',
    },
    { label: 'calculator result', text: '6' },
    { label: 'note', text: 'The token cap cut this reply short.' },
  ]);
});

it.for([
  ['{"id": 12345678901234567890}', 'Calls find: {"id": 12345678901234567890}'],
  ['{"price": 1.10}', 'Calls find: {"price": 1.10}'],
  ['{"a": 1, "a": 2}', 'Calls find: {"a": 1, "a": 2}'],
  ['{"a": "4", "b": 4, "c": ""}', 'Calls find\n  a: "4"\n  b: 4\n  c: ""'],
])('changes nothing in the arguments %s', ([written, text]) => {
  const tool_calls = [{ id: '1', name: 'find', arguments: written }];
  const turns = [turn('solver', 0, 0, [{ role: 'assistant', content: '', tool_calls }])];
  expect(formatConversation({ turns })).toMatchObject([{ text, calls: text }]);
});

it('names the seat and round only where they tell turns apart', () => {
  const turns = [
    turn('debater', 0, 0, says('a')),
    turn('debater', 1, 0, says('b')),
    turn('debater', 0, 1, says('c')),
    turn('judge', 0, 0, [], 'error'),
  ];
  expect(formatConversation({ turns }).map(({ label }) => label)).toEqual([
    'debater 0, round 0 · assistant',
    'debater 1, round 0 · assistant',
    'debater 0, round 1 · assistant',
    'judge · note',
  ]);
});

it('says how a vote or a cap led to the answer', () => {
  const result = {
    status: 'correct',
    choices: ['w', 'x'],
    expected: 'B',
    answer: 'B',
    scores: {},
    reply: 'So B.',
  };
  const per_peer = [null, 'B', 'D', 'D', 'B'].map((letter, peer) => ({ peer, letter }));
  const debate = { rule: 'vote', turns: [turn('debater', 4, 1, says('So B.'))] };
  expect(formatOutcome({ ...result, extras: { per_peer } }, debate)).toEqual([
    'correct: expected B, got B (votes: B 2, D 2; the tie goes to debater 1)',
  ]);
  const turns = [turn('worker', 0, 0, says('So B.')), turn('manager', 0, 0, says('Go on.'))];
  expect(formatOutcome({ ...result, extras: {} }, { rule: 'first', cut: true, turns })).toEqual([
    'correct: expected B, got B (a turn or token cap was hit, so the answer is that of worker)',
  ]);
  const replies = { paid: 3, journal: 0, cache: 1 };
  expect(formatOutcome({ ...result, extras: {} }, { turns: [], replies })[1]).toBe(
    '3 replies paid for, 1 read back from the cache when it ran',
  );
});
