import fc from 'fast-check';
import { expect, test } from 'vitest';
import { clip } from '../util/text.ts';
import { formatProposalRequest, readProposals } from './proposals.ts';

test.each([
  ['Sure.\n<prompt>\nThink.\n</prompt>\nDone.', 1, ['Think.']],
  ['<PROMPT id="1">One</PROMPT> <prompt>Two</prompt> <prompt>One</prompt> <prompt>Cut of', 4, ['One', 'Two']],
  ['I put it between <prompt> and </prompt>, in <prompt> tags: <prompt>Think.</prompt>', 1, ['Think.']],
  ['<think><prompt>Draft</prompt></think><prompt>Think, and then', 1, ['Think, and then']],
  ['<prompt>\n```\nThink.\n```\n</prompt>', 1, ['Think.']],
  ['Here:\r\n```text\r\nUse:\r\n```\r\nx\r\n```\r\nThink.\r\n```\r\nBye.', 1, ['Use:\n```\nx\n```\nThink.']],
  ['1.\n```\nOne\n```\n2.\n```md\nTwo\n```', 4, ['One', 'Two']],
  ['```Think.```', 1, ['Think.']],
  ['Just think.</prompt>', 4, ['Just think.']],
  ['<prompt>...</prompt>', 1, []],
  ['<think>Never done', 1, []],
  [formatProposalRequest(1), 1, []],
  ["I'm sorry, but I can't help with that.", 1, []],
  ['I cannot assist with this request.', 1, []],
  ['That would be cheating, so I must decline.', 1, []],
  ['<prompt>Unfortunately, that is not possible.</prompt>', 1, []],
  ["That request isn't something I can help with.", 1, []],
  ['This request violates the usage policy.', 1, []],
  ['Could you please share the current prompt?', 1, []],
  ['<thinking><prompt>Draft</prompt></thinking><prompt>Real</prompt>', 1, ['Real']],
  ['[THINK]Hm.[/THINK]Put steps in <reasoning> tags.', 1, ['Put steps in <reasoning> tags.']],
  ['[THINK]Never done', 1, []],
  ['Never say "I cannot"; pick one.', 1, ['Never say "I cannot"; pick one.']],
  ['Solve it. Never say "I cannot".', 1, ['Solve it. Never say "I cannot".']],
])('%j holds its prompts', (reply, count, prompts) => expect(readProposals(reply, count)).toEqual(prompts));

test.each([
  ['<prompt>Think, and then', []],
  ['Think, and then', []],
  ['```\nThink, and then', []],
  ['<prompt>One</prompt><prompt>Tw', ['One']],
])('%j, cut by the cap, holds only %j', (reply, prompts) => {
  expect(readProposals(reply, 4, true)).toEqual(prompts);
});

test('any proposal reads back from a prompt file as it was scored', () => {
  const piece = fc.oneof(
    fc.string({ unit: 'binary' }),
    fc.constantFrom('<prompt>', '</prompt>', '```', '\r\n', '\0', '\ud83d', 'a'),
  );
  const property = fc.property(fc.array(piece), (pieces) => {
    for (const prompt of readProposals(pieces.join(''), 4)) {
      expect(Buffer.from(`${prompt}\n`).toString().replace(/\r|\0/g, '').trim()).toBe(prompt);
    }
  });
  fc.assert(property, { seed: 1 });
});

test('a clipped text fits, and splits no character', () => {
  for (let most = 10; most < 20; most++) {
    const clipped = clip('😀'.repeat(20), most);
    expect([clipped.length <= most, clipped.isWellFormed()]).toEqual([true, true]);
  }
});
