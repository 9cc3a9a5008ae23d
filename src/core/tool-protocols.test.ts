import fc from 'fast-check';
import { expect, test } from 'vitest';
import { calculator } from '../tools/calculator/index.ts';
import { textProtocol } from './tool-protocols.ts';

const callsIn = (content) =>
  textProtocol([calculator])
    .read({ role: 'assistant', content })
    .calls.map(({ name, arguments: args }) => [name, JSON.parse(args)]);

test.for([
  'Thought: add\r\nAction: calculator\r\nAction Input: {"expression": "1+1"}',
  '**Action:** `calculator`\n\n**Action Input:**\n```json\n{"expression": "1+1"}\n```',
  'Action: calculator\nAction Input: "1+1"\nI will wait.',
  'Action: calculator\nAction Input: {"expression": "1+1"}\nFinal Answer: {B}',
])('%j is one call', (reply) => {
  expect(callsIn(reply)).toEqual([['calculator', { expression: '1+1' }]]);
});

test.for([
  'Action: None\nAction Input: none\nAnswer: B',
  '<think>\nAction: calculator\nAction Input: 1</think>Answer: B',
  'Action: the enzyme binds.\nAnswer: B',
])('%j is none', (reply) => {
  expect(callsIn(reply)).toEqual([]);
});

test('any expression arrives as it was written', () => {
  const property = fc.property(fc.string(), (expression) => {
    expect(callsIn(`Action: calculator\nAction Input: ${JSON.stringify({ expression })}`)).toEqual([
      ['calculator', { expression }],
    ]);
  });
  fc.assert(property, { seed: 1 });
});
