import fc from 'fast-check';
import { expect, test } from 'vitest';
import { readJsonLines } from '../../../test/support/fixtures.ts';
import { EXTRACTIONS } from '../../core/task.ts';
import { extractShortAnswer } from './extract.ts';

const standardAndLenient = (reply) => ['standard', 'lenient'].map((mode) => extractShortAnswer(reply, mode));
const PROSE = 'The first page names the river, and the second page says which large city stands on it.';

test.each(readJsonLines('test/fixtures/short-answer.jsonl'))('reference: $reply', ({ reply, extracted }) => {
  expect(extractShortAnswer(reply, 'reference')).toBe(extracted);
});

test.each([
  'Answer: Paris',
  'answer:Paris.',
  '**Answer**: Paris',
  '**Answer:** *Paris*.',
  '__Final Answer: Paris__',
  '- Answer: `Paris`',
  '3. Answer: Paris',
  'Answer - Paris',
  'Answer：Paris。',
  'Answer: “Paris.”',
  'Answer: ["Paris"].',
  'Answer: <Paris>',
  'Answer: <short-form>Paris</short-form>',
  'Answer:\r\n\r\nParis\r\nBoth pages agree.',
  '## Final answer\n- Paris',
  'The answer is:\n**Paris**',
  'Final answer:\nAnswer: Paris',
  'Final answer: Answer: Paris',
  'Answer: The answer is Paris.',
  'To answer this I read two pages. Answer: Paris',
  'Therefore, the final answer: Paris',
  'Answer: Lyon\nA second page contradicts that.\nAnswer: Paris',
  'Answer: Lyon. No, wait. Answer: Paris',
  'Answer: Paris\nI hope this answer helps you.',
  'Answer: Paris\nA tempting answer: Lyon',
  'Answer: Paris\nSome think the answer is Lyon.',
  'Answer: Paris\nAnswer: <short-form>',
  'Answer: Paris\nAnswer:',
  'Answer: Paris TERMINATE',
  '```\nAnswer: Paris\n```\n**TERMINATE**',
  'The answer is Paris.\nTERMINATE',
  'So the answer to the question is "Paris". I hope this helps.',
  `Answer:\n${PROSE}\nThe answer is Paris.`,
])('%j says Paris', (reply) => {
  expect(standardAndLenient(reply)).toEqual(['Paris', 'Paris']);
});

test.each([
  'The Answer Man',
  'The Answer',
  'The Answer Is Yes',
  'The Answer: A Novel',
  'M*A*S*H',
  '(500) Days of Summer',
  '"Help" and "Rain"',
  'Mercury (planet)',
  'St. Louis, Missouri',
  'Terminate',
  '-40',
  '.45',
  '!!!',
])('%j survives', (answer) => {
  expect(standardAndLenient(`Answer: ${answer}`)).toEqual([answer, answer]);
});

test.each([
  ['Answer: ‘St Patrick’s Day’', 'St Patrick’s Day', 'St Patrick’s Day'],
  ['The answer is St. Louis.', 'St. Louis', 'St. Louis'],
  ['Answer:\nThe Answer Man', 'The Answer Man', 'The Answer Man'],
  ['Both pages point to one city.\n\n**Paris**.\nTERMINATE', null, 'Paris'],
  ['The Answer Man', null, 'The Answer Man'],
  ['The answer is Paris.\nHope this helps!', null, 'Paris'],
  ['', null, null],
  ['TERMINATE', null, null],
  ['Answer:', null, null],
  ['**Answer:**\nTERMINATE', null, null],
  ['Answer: ...', null, null],
  ['Answer: <short-form>', null, null],
  ['Answer: short-form', null, null],
  ['Answer:\n<your answer>', null, null],
  ['Answer: [Your answer here].', null, null],
  ['The answer is', null, null],
  ['Here is what I found:', null, null],
  ['If the answer is Paris, then the second page has the wrong river in its opening line.', null, null],
  [PROSE, null, null],
])('%j', (reply, standard, lenient) => {
  expect(standardAndLenient(reply)).toEqual([standard, lenient]);
});

const PIECES = ['Answer', 'answer', ':', ' ', '\n', '*', '.', '"', '[', ']', '<your ', 'The answer is ', 'x'];
const replies = fc.array(fc.constantFrom(...PIECES), { maxLength: 30 }).map((pieces) => pieces.join(''));

test('a closing answer line wins over whatever came before', () => {
  const property = fc.property(
    replies,
    (reply) => extractShortAnswer(`${reply}\nAnswer: Paris`, 'standard') === 'Paris',
  );
  fc.assert(property, { seed: 1 });
});

test('lenient keeps what standard finds, and neither gives a blank', () => {
  const property = fc.property(replies, (reply) => {
    const [standard, lenient] = standardAndLenient(reply);
    if (standard !== null) expect(lenient).toBe(standard);
    if (lenient !== null) expect(lenient).toMatch(/^\S(?:.*\S)?$/);
  });
  fc.assert(property, { seed: 1, numRuns: 500 });
});

// A reader that went over the text again for each piece would not end.
test.each([' ', '\n', '*', '.', ', ', '[', 'the ', 'Answer:\n', '. Answer: ', 'the answer is ', '<your '])(
  'an answer is found around a megabyte of %j',
  (piece) => {
    const reply = `Answer: x${piece.repeat(1e6 / piece.length)}x`;
    expect(EXTRACTIONS.map((mode) => extractShortAnswer(reply, mode)?.[0])).toEqual(['x', 'x', 'x']);
  },
);
