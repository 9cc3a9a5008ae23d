import { mkdirSync } from 'node:fs';
import { vi } from 'vitest';
import { parsePrediction } from '../../src/results/codec.ts';
import { summarize } from '../../src/results/summary.ts';
import { openResultWriter } from '../../src/results/write.ts';

const DOMAINS = ['Physics', 'Chemistry', 'Biology'];
const LETTERS = { correct: 'A', wrong: 'B' };

export const SETUP = {
  task: 'gpqa',
  data: 'made-up',
  model: 'scripted',
  api: 'chat',
  temperature: 0.2,
  top_p: 0.9,
  max_tokens: 100,
  seed: 0,
  extra_body: null,
  tools: 'native',
  topology: 'single',
  team_size: 1,
  rounds: 2,
  communication: 'freeform',
  shuffle: 'seedrandom',
  shuffle_seed: 0,
  repeats: 1,
  extraction: 'standard',
  extractor_version: 2,
  prompts: { solver: 'aaaa', contract: 'bbbb' },
};

/** `{ correct: 2, wrong: 1 }` as a list of statuses, in that order. */
export const statuses = (counts) =>
  Object.entries(counts).flatMap(([status, count]) => Array(count).fill(status));

/** A rollout on the made-up question `q<n>`, whose right letter is A. The parts override its fields. */
export function madeUp(n, status, { prediction = {}, trace = {}, tally = {}, repeat = 0 } = {}) {
  const id = prediction.id ?? `q${n}`;
  const question = prediction.question ?? `Riddle number ${n}?`;
  const letter = LETTERS[status] ?? null;
  const raw = prediction.raw ?? (letter ? `Pondered.\nAnswer: ${letter}` : 'Pondered.');
  const messages = [
    { role: 'user', content: question },
    { role: 'assistant', content: raw },
  ];
  return {
    prediction: {
      id,
      question,
      choices: ['sound', 'decoy one', 'decoy two', 'decoy three'],
      correct_letter: 'A',
      predicted_letter: letter,
      correct: status === 'correct',
      raw,
      latency_s: 1,
      prompt_tokens: 10,
      completion_tokens: 5,
      total_tokens: 15,
      n_llm_calls: 1,
      n_tool_calls: 0,
      error: status === 'error' ? 'EndpointError: HTTP 500' : null,
      repeat,
      domain: DOMAINS[n % 3],
      status,
      format_version: 1,
      ...prediction,
    },
    trace: {
      format_version: 1,
      id,
      repeat,
      topology: 'single',
      turns: [{ role: 'solver', seat: 0, round: 0, seed: 1, messages, finish: 'stop' }],
      rule: 'first',
      scored: [raw],
      cut: status === 'truncated',
      ...trace,
    },
    tally: {
      resumed: 0,
      cached: 0,
      withoutUsage: 0,
      cutReplies: 0,
      lenientDiffers: 0,
      adaptations: [],
      ...tally,
    },
  };
}

/** Each item is a question: a status, a list of them (one for each repeat), or a whole rollout. */
const rolloutsOf = (items) =>
  items.flatMap((item, n) =>
    item.prediction ? item : [item].flat().map((status, repeat) => madeUp(n, status, { repeat })),
  );

export const resultOf = ({ prediction, tally }) => ({ ...parsePrediction(prediction, 'A test row'), tally });

const plainRows = new Map();

/** Parsing a row takes longer than summing it up, and property tests use the same few again and again. */
function plainRow(n, status, repeat) {
  const key = `${n} ${status} ${repeat}`;
  if (!plainRows.has(key)) plainRows.set(key, Object.freeze(resultOf(madeUp(n, status, { repeat }))));
  return plainRows.get(key);
}

const rowsOf = (items) =>
  items.flatMap((item, n) =>
    item.prediction ? resultOf(item) : [item].flat().map((status, repeat) => plainRow(n, status, repeat)),
  );

export function summaryOf(items, gates = {}, { setup = {}, ...facts } = {}) {
  const repeats = Array.isArray(items[0]) ? items[0].length : 1;
  const whole = { selected: items.length, available: items.length, skipped: 0, seconds: 1.5, ...facts };
  return summarize({ setup: { ...SETUP, repeats, ...setup }, rows: rowsOf(items), ...whole }, gates);
}

/** The run of `items`, as a baseline. */
export function baselineOf(items, setup = {}) {
  const { scores, question_hashes, ...summary } = summaryOf(items, {}, { setup });
  const questions = Object.entries(scores).map(([id, outcomes]) => ({
    id,
    outcomes,
    hash: question_hashes[id],
  }));
  return { name: 'main.json', setup: summary.setup, questions };
}

/** Writes a run's three files, and returns its folder. */
export function writeRun(folder, items, { gates = {}, predictions = undefined, ...facts } = {}) {
  const summary = summaryOf(items, gates, facts);
  mkdirSync(folder, { recursive: true });
  const writer = openResultWriter(folder);
  for (const [position, rollout] of rolloutsOf(items).entries())
    writer.add(summary.setup.topology, position, resultOf(rollout), rollout.trace);
  writer.write({ folder, predictions }, summary);
  writer.close();
  return folder;
}

/** Predictions as the Python reference writes them. */
export const referenceFile = (rows) =>
  rows
    .map((row, n) => {
      const { predicted_letter = 'A', correct_letter = 'A' } = row;
      const asked = {
        id: `q${n}`,
        question: `Riddle number ${n}?`,
        choices: ['w', 'x', 'y', 'z'],
        correct_letter,
      };
      const correct = predicted_letter === correct_letter;
      return `${JSON.stringify({ ...asked, predicted_letter, correct, latency_s: 0.5, error: null, ...row })}\n`;
    })
    .join('');

/** Runs a command's function, and returns its exit code and what it printed. */
export async function printed(command) {
  const log = vi.spyOn(console, 'log').mockImplementation(() => {});
  try {
    return { code: await command(), text: log.mock.calls.join('\n') };
  } finally {
    log.mockRestore();
  }
}
