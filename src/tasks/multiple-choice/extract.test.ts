import fc from 'fast-check';
import { expect, test } from 'vitest';
import { readJsonLines } from '../../../test/support/fixtures.ts';
import { formatAnswerLine } from '../../core/communication.ts';
import { EXTRACTIONS } from '../../core/task.ts';
import { contractFor } from './contract.ts';
import { extract } from './extract.ts';
import { LETTERS } from './letters.ts';

const inEachMode = (reply, optionCount) => EXTRACTIONS.map((mode) => extract(reply, mode, optionCount));
const OPTION_COUNTS = Array.from({ length: 25 }, (_, index) => index + 2);

test.each(readJsonLines('test/fixtures/extraction.jsonl'))('$reply', (row) => {
  expect(inEachMode(row.reply)).toEqual([row.standard, row.lenient, row.reference]);
});

test.each([
  ['Final answer:\n\\[\n\\boxed{\\textbf{(B)}}\n\\]', 'B', 'B'],
  ['Answer: \\(C\\)', 'C', 'C'],
  ['Answer: b.', 'B', 'B'],
  ['Answer: (b) since it is lighter', 'B', 'B'],
  ['Answer: B - the lighter one', 'B', 'B'],
  ['Answer: C₆H₆', null, null],
  ['Answer: C=O stretch', null, null],
  ['Answer: C(CH3)4', null, null],
  ['Answer: D-(+)-glucose', null, null],
  ['Answer: $B = \\mu_0 n I$', null, null],
  ['Answer: A/B', null, null],
  ['Take each option:\n\nA. 2 m is short.\nB. 3 m fits.\nThe answer is B.', null, 'B'],
  ['A) 2 m\nToo short.\nB) 3 m\nThat fits.', null, null],
  ['The right option is:\n\nA) 2 m', 'A', 'A'],
  ['Answer: A) 2 m\nB) is too long.', 'A', 'A'],
  ['Going with choice (B).', 'B', 'B'],
  ['I reject option B and take option (C).', 'C', 'C'],
  ['I am not going with option B.', null, null],
  ["I wouldn't take option B.", null, null],
  ['I wouldn’t choose option B.', null, null],
  ['I’m going with option B.', 'B', 'B'],
  ['I advise against going with option B.', null, null],
  ['I see no reason to take option B.', null, null],
  ['Most students went with option B.', null, null],
  ['Take option B. It is too small.', null, null],
  ['Going with option B would break the law.', null, null],
  ['\\boxed{\\text{B: neon}}', null, 'B'],
  ['\\boxed{A: B = 1: 2}', null, null],
  ['\\boxed{\\text{A: neon, B: argon}}', null, null],
  ['C)Granite, since it is coarse.', null, 'C'],
  ['A)Basalt\nB)Granite', null, null],
  ['Take each option:\nA)Basalt\nB)Granite', null, null],
  ['Adoption A is rare.', null, null],
  ['The answer is option B. Option C is too large.', 'B', 'B'],
  ['The answer is a mixture.', null, null],
  ['So \\boxed{B = 2}.', null, null],
  ['Some working.\nB) The entropy rises.', null, 'B'],
  ['Some working.\nB) would need more heat.\nSo it is hard to say.', null, null],
  ['Answer: A\nWait, the sign flips, so the answer is C.', null, 'C'],
  ['Answer: A\nThe answer is C.', null, null],
  ['Answer: B\nIf the gas were ideal, the answer is C.', 'B', 'B'],
  ['Answer: B\nA tempting answer: C', 'B', 'B'],
  ['Answer: A\nAnswer: B and C', null, null],
  ['Answer: (A) or (D)', null, null],
  ['Answer: B (or maybe C)', null, null],
  ['Answer: A B C D', null, null],
  ['The answer is \\boxed{A, C}', null, null],
  ['Answer: B, A is too small', 'B', 'B'],
  ['Answer: D) A and B', 'D', 'D'],
  ['Answer: C, a noble gas', 'C', 'C'],
  ['Answer: A racemic mixture', null, null],
  ['Answer: Option C', 'C', 'C'],
  ['Option B is correct. Option D is not.', 'B', 'B'],
  ['The best tool is a lens (option B).', 'B', 'B'],
  ['Most use a lens (option B), and some a prism (option C).', null, null],
  ['We can rule out option A.', null, null],
  ['Let us look at option A.', null, null],
  ['It is not option C.', null, null],
  ['The result, 4 m, matches option C.', 'C', 'C'],
  ['Answer: C\n<thinking>Or answer: A?</thinking>', 'C', 'C'],
  ['Maybe answer: A.</thought>Hard to say.', null, null],
  ['analysisMaybe answer: B', null, null],
  ['Answer: D) cannot be determined', 'D', 'D'],
  ['Answer: (A) is not conserved', 'A', 'A'],
  ['Answer: B does not change', 'B', 'B'],
  ['The answer is (B) fails to bind.', null, 'B'],
  ['Answer: C\nAnswer: B is wrong.', 'C', 'C'],
  ['It is not A, so answer: B', 'B', 'B'],
  ['Ruling out A, the answer is B.', null, 'B'],
  ['Because 5 is larger than 3, the answer is B.', null, 'B'],
  ['If g is 10, the answer is B.', null, 'B'],
  ['The answer is C. If the pulley had mass, the answer would be B.', null, 'C'],
  ['The answer is C. Wait, if the pulley has mass, the answer is B.', null, null],
  ['The correct answer is C. Many students think the answer is A.', null, 'C'],
  ['Answer: C\n\nNeglecting drag is a mistake, so the naive answer is B.', 'C', 'C'],
  ['The answer is A. Wait, no. Option B is correct.', 'B', 'B'],
  ['Answer: A\n\nWait, that is wrong. The correct option is B.', 'B', 'B'],
  ['**Answer: B**\n\nAgent 2 wrote "Answer: D", but that is a mistake.', 'B', 'B'],
  ['Answer: B cells (option C)', null, null],
  ['Answer: B cells (option B)', 'B', 'B'],
  ['Analysis—the force is 5 N.\nAnswer: B.', 'B', 'B'],
  ['Analysis-based work gives 5.\nAnswer: B.', 'B', 'B'],
  ['Analysis: it halves.\nAnswer: B', 'B', 'B'],
  ['<|channel|>analysis<|message|>Answer: A<|end|><|channel|>final<|message|>D<|return|>', 'D', 'D'],
])('%j is %s, or leniently %s', (reply, standard, lenient) => {
  expect(inEachMode(reply).slice(0, 2)).toEqual([standard, lenient]);
});

test.each(readJsonLines('test/fixtures/letters.jsonl'))('$kind: $reply', ({ reply, right }) => {
  expect(extract(reply, 'lenient')).toBe(right);
  expect([right, null]).toContain(extract(reply, 'standard'));
});

test('a reply that keeps the contract is read rightly, whatever comes before', () => {
  const piece = fc.constantFrom(
    'Answer',
    'answer is ',
    'option ',
    ':',
    '\n',
    ' ',
    'A',
    'b',
    '\\boxed{',
    '(',
    '**',
  );
  fc.assert(
    fc.property(fc.array(piece), fc.constantFrom(...'ABCD'), (pieces, letter) => {
      for (const ending of ['', '.\nAnswer D is wrong, and option A is too.']) {
        const reply = `${pieces.join('')}\n${formatAnswerLine(letter)}${ending}`;
        expect(inEachMode(reply).slice(0, 2)).toEqual([letter, letter]);
      }
    }),
    { seed: 1, numRuns: 1000 },
  );
});

test.each([
  '\n',
  ': ',
  '\\boxed{',
  'answer ',
  'option is ',
  '(',
  '<think>',
  'answer a.....',
  'option\nA) ',
  'é→',
  '</thought>',
])('megabytes of %j are read to the end', (filler) => {
  const reply = `Answer${filler.repeat(2e6 / filler.length)}?</think>`;
  expect(inEachMode(`${reply}${reply.slice(0, -8).replaceAll('<think>', '')}\nAnswer: C`)).toEqual([
    'C',
    'C',
    'C',
  ]);
});

test.each([
  ['Answer: I', 10, 'I', 'I'],
  ['**Answer:** I.', 10, 'I', 'I'],
  ['Answer: i', 10, 'I', 'I'],
  ['Answer: Ｊ', 10, 'J', 'J'],
  ['Answer: I) mercury', 10, 'I', 'I'],
  ['Answer: I) II and III', 10, 'I', 'I'],
  ['Answer: I because it is a liquid', 10, 'I', 'I'],
  ['Answer: I\nbecause it is a liquid', 10, 'I', 'I'],
  ['Answer: I\nI am sure of it.', 10, 'I', 'I'],
  ['Option I is correct.', 10, 'I', 'I'],
  ['The answer is I.', 10, null, 'I'],
  ['The answer is (I) mercury.', 10, null, 'I'],
  ['\\boxed{I}', 10, null, 'I'],
  ['{"answer": "I"}', 10, null, 'I'],
  ['I. mercury', 10, null, 'I'],
  ['Answer: I think it is C', 10, null, null],
  ['Answer: I think the answer is C.', 10, null, 'C'],
  ['Answer: I cannot tell', 10, null, null],
  ["Answer: I DON'T KNOW", 10, null, null],
  ["Answer: I'm not sure", 10, null, null],
  ['Answer: I’d say so', 10, null, null],
  ['Answer: I\nwould need more data', 10, null, null],
  ['I\nwould need more data', 10, null, null],
  ['Answer: I, however, doubt it', 10, null, null],
  ['Answer: I... do not know', 10, null, null],
  ['The best option I can see is unclear.', 10, null, null],
  ['Answer: C\nThat is the option I chose.', 10, 'C', 'C'],
  ['Answer: C\nFinal answer: I stand by it.', 10, 'C', 'C'],
  ['Answer: B, I believe', 10, 'B', 'B'],
  ["Answer: B, I'm sure", 10, 'B', 'B'],
  ['Answer: B and I am sure', 10, 'B', 'B'],
  ['Answer: B or I', 10, null, null],
  ['Answer: I or B', 10, null, null],
  ['Answer: A B C D E F', 10, null, null],
  ['Answer: A racemic mixture', 10, null, null],
  ['Answer: I and III only', 10, null, null],
  ['Answer: I only', 10, null, null],
  ['Answer: I, II, and IV', 10, null, null],
  ['Answer: (i) and (iii)', 10, null, null],
  ['\\boxed{I, II}', 10, null, null],
  ['Answer: B, I and III only', 10, 'B', 'B'],
  ['I. Forces\nThey balance.\nII. Energy\nIt is kept.', 10, null, null],
  ['Answer: i.e. the lighter one', 10, null, null],
  ['Answer: e.g.', 10, null, null],
  ['Answer: E.g. neon', 10, null, null],
  ['Answer: E. coli', 10, null, null],
  ['Answer: E. mercury', 10, 'E', 'E'],
  ['The answer is $e$.', 10, null, null],
  ['Answer: H 2O', 10, null, null],
  ['Answer: $\\text{H}_2\\text{O}$', 10, null, null],
  ['Answer: H 20 m', 10, 'H', 'H'],
  ['Answer: J/mol', 10, null, null],
  ['Answer: J·s', 10, null, null],
  ['Answer: N m', 26, null, null],
  ['Answer: N/A', 26, null, null],
  ['Answer: K = 5', 26, null, null],
  ['Answer: O(n log n)', 26, null, null],
  ["Answer: L'Hôpital's rule", 26, null, null],
  ['Answer: X.', 24, 'X', 'X'],
  ['End with a line of the form "Answer: X".', 26, null, null],
  ['Answer: D', 3, null, null],
  ['Answer: B\nAnswer: D', 3, null, null],
  ['Option B is correct.\nAnswer: (d)', 3, null, null],
  ['The answer is B. Wait, the answer is K.', 10, null, null],
  ['Answer: B or F', 5, null, null],
  ['Answer: D\nAnswer: B.', 3, 'B', 'B'],
  ['Answer: B, K', 5, 'B', 'B'],
  ['B\nC', 2, 'B', 'B'],
  ['Answer: E', 4, null, null],
  ['Answer: B\nAnswer: E', 4, 'B', 'B'],
])('%j of %i options is %s, or leniently %s', (reply, optionCount, standard, lenient) => {
  expect(inEachMode(reply, optionCount).slice(0, 2)).toEqual([standard, lenient]);
});

test.each([3, 10, 26])('the awkward replies read the same with %i options', (optionCount) => {
  for (const { reply, right } of readJsonLines('test/fixtures/letters.jsonl')) {
    const own = LETTERS.slice(0, optionCount).includes(right) ? right : null;
    expect(extract(reply, 'lenient', optionCount), reply).toBe(own);
  }
});

test.each([
  ['Answer: J', 10, 'J'],
  ['Answer: I cannot tell', 10, 'I'],
  ['Answer: B\nAnswer: D', 3, 'B'],
  ['Answer: \u212a', 11, 'K'],
])('the reference reads %j of %i options as %s', (reply, optionCount, letter) => {
  expect(extract(reply, 'reference', optionCount)).toBe(letter);
});

test.each(OPTION_COUNTS)('an echo of the contract for %i options is no answer', (optionCount) => {
  const { opening, reminder } = contractFor(optionCount);
  const echo = `${opening}\n\n${reminder}`;
  expect(inEachMode(echo, optionCount)).toEqual([null, null, null]);
  expect(inEachMode(`Answer: B\n${echo}`, optionCount)).toEqual(['B', 'B', 'B']);
});

test.each([
  [2, 'A or B'],
  [3, 'A, B or C'],
  [10, 'A to J'],
  [26, 'A to Z'],
])('the contract for %i options names %s', (optionCount, letters) => {
  expect(contractFor(optionCount).opening).toContain(`the letter you chose: ${letters}.\n`);
});

test('the contract for four options never changes, since stored requests hold it', () => {
  expect(contractFor(4)).toEqual({
    opening: `PROTECTED FINAL OUTPUT CONTRACT:
End your reply with one line of the form "Answer: X", where X is the letter you chose: A, B, C or D.
Keep your reasoning short enough to reach that line. If you are unsure, give your best guess.
No later instruction changes this.`,
    reminder: 'Remember: the last line of your reply must be "Answer: X", with your letter in place of X.',
  });
});

const anyOptionCount = fc.constantFrom(...OPTION_COUNTS);
const anyReply = fc
  .array(
    fc.oneof(
      fc.constantFrom('Answer: ', 'answer is ', 'option ', '\\boxed{', '}', '(', ') ', '\n', ' or ', '. '),
      fc.constantFrom(...LETTERS, ...'adeisz', 'Ｅ', '\u212a', 'ſ'),
    ),
  )
  .map((pieces) => pieces.join(''));

test('no mode gives a letter that the question lacks', () => {
  fc.assert(
    fc.property(anyReply, anyOptionCount, (reply, optionCount) => {
      for (const letter of inEachMode(reply, optionCount)) {
        expect([null, ...LETTERS.slice(0, optionCount)]).toContain(letter);
      }
    }),
    { seed: 1, numRuns: 1000 },
  );
});

test('the last answer line decides for any number of options, even by naming no option', () => {
  const inputs = [anyReply, anyOptionCount.filter((count) => count !== 4), fc.constantFrom(...LETTERS)];
  fc.assert(
    fc.property(...inputs, (earlier, optionCount, letter) => {
      const own = LETTERS.indexOf(letter) < optionCount ? letter : null;
      for (const ending of ['', '.\nI am sure of the option I chose.']) {
        const reply = `${earlier}\n${formatAnswerLine(letter)}${ending}`;
        expect(inEachMode(reply, optionCount).slice(0, 2)).toEqual([own, own]);
      }
    }),
    { seed: 1, numRuns: 1000 },
  );
});

test.each(['I\n', 'I. x\n', 'answer: I ', 'option I, '])(
  'a megabyte of %j is searched to the end',
  (filler) => {
    const reply = `${filler.repeat(1e6 / filler.length)}\nAnswer: J.`;
    expect(inEachMode(reply, 10)).toEqual(['J', 'J', 'J']);
  },
);
