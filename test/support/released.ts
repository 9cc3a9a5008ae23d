import { createHash } from 'node:crypto';
import { rightLetter, wrongLetter } from './quiz.ts';
import { calling } from './server.ts';

// The model and the set-ups behind test/fixtures/released/. Changing either means recording those files again.

const sha256 = (text) => createHash('sha256').update(text).digest('hex');

/** One fingerprint for all the bytes of these requests but their stream fields, whatever order they arrived in. */
export const bytesOf = (requests) =>
  sha256(
    requests
      .map(({ body: { stream, stream_options, ...rest } }) => JSON.stringify(rest))
      .sort()
      .join('\n'),
  );

/** Uses the calculator, delegates, thinks and disagrees, so that every kind of message gets into later requests. */
export function pinnedModel(request) {
  const { body, system, text } = request;
  if (text.startsWith('Choose who speaks next')) return 'solver_worker';
  const first = body.messages.every(({ role }) => role !== 'assistant');
  const offered = body.tools?.map((tool) => tool.function.name) ?? [];
  if (first && offered.includes('delegate_to_solver_worker'))
    return calling([['delegate_to_solver_worker', { instructions: 'Solve it.' }]]);
  if (first && offered.length > 0) return calling([['calculator', { expression: '6*7' }]], 'Checking.');
  if (first && system.includes('- delegate_to_solver_worker'))
    return 'Action: delegate_to_solver_worker\nAction Input: {"instructions": "Solve it."}';
  if (first && system.includes('Action Input'))
    return 'Thought: check\nAction: calculator\nAction Input: {"expression": "6*7"}';
  const letter = (body.seed % 3 ? rightLetter : wrongLetter)(request);
  const ends = system.includes('TERMINATE') && body.messages.length > 4 ? '\nTERMINATE' : '';
  return `<think>Hmm.</think><thinking>Well.</thinking>\nFinal Answer: view ${body.seed}.\nAnswer: ${letter}${ends}`;
}

/** Each runs all eight topologies on one question. */
export const PINNED_SETUPS = {
  default: {},
  'text tools, a team of 10': { tools: 'text', teamSize: 10 },
  'no tools, a team of 8, sections': { tools: 'off', teamSize: 8, communication: 'semi_structured' },
  'a team of 2, JSON reports, repeats': { teamSize: 2, communication: 'structured_soft', repeats: 2 },
  'own sampling, Python order': {
    teamSize: 2,
    temperature: 0.7,
    topP: 1,
    maxTokens: 99,
    seed: 5,
    extraBody: { top_k: 3 },
    shuffle: 'python',
    shuffleSeed: 2,
    rounds: 3,
  },
};

/** Options as the variables that set them. */
export const asVariables = (options) =>
  Object.fromEntries(
    Object.entries(options).map(([name, value]) => [
      `EVAL_${name.replace(/[A-Z]/g, '_$&').toUpperCase()}`,
      typeof value === 'string' ? value : JSON.stringify(value),
    ]),
  );
