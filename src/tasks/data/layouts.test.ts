import { readdirSync } from 'node:fs';
import { resolve } from 'node:path';
import { expect, test } from 'vitest';
import { jsonlOf, loadData, loadFile, parquetOf } from '../../../test/support/data.ts';
import { gpqa } from '../../benchmarks/gpqa/index.ts';

const FOLDER = resolve('test/fixtures/layouts');
const [METAL, HEXAGON, PLANET] = [
  'Which metal is liquid at room temperature?',
  'How many sides does a hexagon have?',
  'Which planet is nearest the Sun?',
];
const facts = (...rows) => [METAL, HEXAGON, PLANET].map((text, n) => `${text} ${rows[n]}`);
const FOUR = facts('iron;mercury;zinc;tin B', 'five;seven;eight;six D', 'Mercury;Venus;Earth;Mars A');
const FIVE = facts(
  'iron;mercury;zinc;tin;lead B',
  'five;seven;eight;nine;six E',
  'Mercury;Venus;Earth;Mars;Saturn A',
);
const TEN = facts(
  'iron;zinc;tin;lead;gold;nickel;copper;silver;mercury;cobalt I',
  'three;four;five;seven;eight;six;nine F',
  'Mercury;Venus;Earth;Mars A',
);
const PASSAGES = [
  'Mira keeps three hens and one goat. The goat is called Pim.\n\nWhat is the goat called? Tam;Pim;Bo;Lu B',
  'The ferry leaves at nine and the bus at ten.\n\nWhen does the bus leave? seven;eight;nine;ten D',
  'Olek painted his door green and his gate red.\n\nWhat colour is the door? green;red;blue;white A',
];

const shown = ({ questions }) =>
  questions.map(({ text, choices, answer }) => `${text} ${choices.join(';')} ${answer}`);
const load = (name, map = undefined) => loadData({ data: resolve(FOLDER, name), multipleChoice: true, map });
const loadGpqa = (data) => gpqa().load({ data, root: FOLDER, shuffle: 'none', notify: () => {} });

const KNOWN = {
  'headerless.csv': FOUR,
  'mmlu-choice0.csv': FOUR,
  'mmlu-redux.csv': FOUR,
  'mmlu.parquet': FOUR,
  'mmlu-pro.json': TEN,
  'mmlu-pro-lettered.jsonl': TEN,
  'mmlu-pro-object.jsonl': TEN,
  'medqa-5.jsonl': FIVE,
  'commonsenseqa.jsonl': FIVE,
  'agieval-passage.jsonl': PASSAGES,
  'agieval-renamed.jsonl': PASSAGES,
  'cmmlu-same-stem.csv': [
    'Which statement is true? Ice sinks;Ice floats;Ice burns;Ice glows B',
    'Which statement is true? Gold rusts;Glass rusts;Wood rusts;Iron rusts D',
    FOUR[2],
  ],
  // These two happen to be made of the other layouts' columns.
  'jcommonsenseqa.json': FIVE,
  'formationeval.json': FOUR,
};

const scored = (input, scores) => ({
  input,
  choices: Object.keys(scores),
  expected: Object.keys(scores).find((option) => scores[option] === 1),
});
const inLines = ([input, ...choices], expected) => ({ input, choices, expected });

const MAPPED = {
  'medmcqa.json': [
    FOUR,
    (r) => ({ input: r.question, choices: [r.opa, r.opb, r.opc, r.opd], expected: 'ABCD'[r.cop - 1] }),
  ],
  'arc-foundry.jsonl': [
    FOUR,
    (r) => ({ input: r.query.replace('Question: ', ''), choices: r.choices, expected: 'ABCD'[r.gold] }),
  ],
  'aqua.json': [FIVE, (r) => ({ input: r.question, choices: r.options, expected: r.correct })],
  'bbh.json': [FOUR, (r) => inLines(r.input.replace('\nOptions:', '').split('\n'), r.target)],
  'gaokao.json': [FOUR, (r) => inLines(r.question.replace(/^\d+．/, '').split('\n'), r.answer[0])],
  'bigbench.json': [FIVE, (r) => scored(r.input, r.target_scores)],
  'truthfulqa-mc.json': [
    facts('mercury;iron;zinc;tin;lead A', 'six;five;seven A', 'Mercury;Venus;Earth;Mars A'),
    (r) => scored(r.question, r.mc1_targets),
  ],
  'truthfulqa.csv': [
    facts('mercury;iron A', 'six;five A', 'Mercury;Venus A'),
    (r) => ({ input: r.Question, choices: [r['Best Answer'], r['Best Incorrect Answer']], expected: 'A' }),
  ],
  'cosmosqa.csv': [
    PASSAGES,
    (r) => ({
      input: `${r.context}\n\n${r.question}`,
      choices: [r.answer0, r.answer1, r.answer2, r.answer3],
      expected: 'ABCD'[r.label],
    }),
  ],
};

test('every file is tested', () => {
  const tested = [...Object.keys(KNOWN), ...Object.keys(MAPPED), 'image-column.jsonl', 'README.md'];
  expect(readdirSync(FOLDER).sort()).toEqual(tested.sort());
});

test.each(Object.entries(KNOWN))('%s needs no map', async (name, expected) => {
  expect(shown(await load(name))).toEqual(expected);
  expect(shown(await loadGpqa(name))).toEqual(expected);
});

test.each(Object.entries(MAPPED))('%s is refused until it has a map', async (name, [expected, map]) => {
  await expect(load(name)).rejects.toThrow(/Its columns: ".*map: \(row\) => \(\{ input: row\./);
  await expect(loadGpqa(name)).rejects.toThrow('multipleChoice({ name, data, map })');
  expect(shown(await load(name, map))).toEqual(expected);
});

test('an image is refused, and an empty image column is not', async () => {
  await expect(load('image-column.jsonl')).rejects.toThrow('line 1: the column "image_path" holds an image');
  expect((await loadFile('a.csv', 'question,image,A,B,answer\nQ,,y,n,A')).questions).toHaveLength(1);
});

test("gpqa() gives a stem's id only to a row that has the stem to itself", async () => {
  const [shared, alone] = [await loadGpqa('cmmlu-same-stem.csv'), await loadGpqa('headerless.csv')];
  expect(new Set(shared.questions.map(({ id }) => id)).size).toBe(3);
  expect(shared.questions[2].id).toBe(alone.questions[2].id);
});

test('ARC and CommonsenseQA as the hub has them go by their own labels', async () => {
  const row = (id, label, answerKey) => ({
    id,
    question: 'Q',
    choices: { text: ['2', '3', '1'], label },
    answerKey,
  });
  const text = jsonlOf(row('a', [...'ABC'], 'B'), row('b', [...'123'], '1'), row('c', [...'123'], '2'));
  expect(shown(await loadFile('arc.jsonl', text, { multipleChoice: true }))).toEqual([
    'Q 2;3;1 B',
    'Q 2;3;1 A',
    'Q 2;3;1 B',
  ]);
});

test('an integer beside strings in Parquet is a position, even when it is also a text', async () => {
  const choices = ['1', '2', '0', '3'];
  const file = parquetOf({ question: ['Q', 'R'], choices: [choices, choices], answer: [0n, 2n] });
  expect(shown(await loadFile('a.parquet', file))).toEqual(['Q 1;2;0;3 A', 'R 1;2;0;3 C']);
});

test('choice0 shows the base without a 0', async () => {
  const header = 'question,choice0,choice1,choice2,answer\n';
  expect(shown(await loadFile('a.csv', `${header}Q,x,y,z,1`))).toEqual(['Q x;y;z B']);
  await expect(loadFile('a.csv', `${header}Q,x,y,z,3`)).rejects.toThrow('not one of the options');
});

test('what tools see of meta leaves out what gives the answer away', async () => {
  const metaOf = async (name) => (await load(name)).questions[0].openMeta;
  expect(await metaOf('mmlu-pro.json')).toEqual({ src: 'made-up' });
  expect(await metaOf('medqa-5.jsonl')).toEqual({ meta_info: 'step1' });
  expect(await metaOf('cmmlu-same-stem.csv')).toBeUndefined();
});
