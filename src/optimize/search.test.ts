import { expect, test } from 'vitest';
import { scratch } from '../../test/support/fixtures.ts';
import { DEFAULTS } from '../options/schema.ts';
import { planTeams } from '../setup/teams.ts';
import { gpqa } from '../tasks/gpqa/index.ts';
import { times } from './draws.ts';
import { METHODS } from './methods/index.ts';
import { runSearch } from './search.ts';

const questions = (prefix, count) =>
  times(count, (n) => ({
    id: prefix + n,
    domain: '',
    text: `${prefix}${n}?`,
    choices: [...'wxyz'],
    answer: 'A',
  }));
const saying = (say) => ({
  chat: async (request) => ({
    message: { role: 'assistant', content: say(request) },
    finish: 'stop',
    usage: null,
    seconds: 0,
  }),
});

function search(method, budget, { rows = 12, status = {} } = {}) {
  const [plan] = planTeams(gpqa(), { ...DEFAULTS, topology: ['sequential'], teamSize: 2 }, () => {});
  return runSearch({
    method,
    plan,
    team: { family: 'sequential', roles: plan.topology.roles, size: 2 },
    train: questions('t', rows),
    validation: questions('v', rows),
    budget,
    concurrency: 4,
    model: saying(({ seed, messages }) => `Answer: ${'ABCD'[(seed + messages[0].content.length) % 4]}`),
    reflector: {
      model: saying(({ seed }) => 'Go'.padEnd(seed % 97, '!')),
      sampling: plan.sampling,
      contextLimit: 8192,
    },
    status: { notify() {}, progress() {}, ...status },
    folder: scratch(),
  });
}

test.each(Object.keys(METHODS))('%s stays within any budget, on any number of rows', async (name) => {
  const { method } = await METHODS[name]();
  for (const budget of [1, 2, 3, 5, 8, 13, 31, 77]) {
    for (const rows of [1, 2, 12]) {
      expect((await search(method, budget, { rows })).budget.charged).toBeLessThanOrEqual(budget);
    }
  }
});

test('a method that overspends is stopped, and keeps what it had adopted', async () => {
  const lines = [];
  async function optimize({ run, adopt, train, seedPrompts }) {
    adopt({ ...seedPrompts, solver: 'Mine.', contract: 'None.' }, 0.5);
    for (let step = 0; ; step++)
      await Promise.all([run(seedPrompts, train, `${step}`), run(seedPrompts, train, `${step}`)]);
  }
  const found = await search({ optimize }, 30, { status: { progress: (line) => lines.push(line) } });
  expect(found).toMatchObject({ stop_reason: 'rollout_budget_spent', budget: { charged: 24, remaining: 6 } });
  expect(found.incumbent_bundle.roles).toEqual({ solver: 'Mine.', verifier: expect.any(String) });
  expect(lines).toContain('Searching: 24 of 30 rollouts spent, best score 50.0%');
});

test('a method cannot run a question that it was not given', async () => {
  const optimize = ({ run, seedPrompts }) => run(seedPrompts, [{ id: 'test0' }], 'peek');
  await expect(search({ optimize }, 30)).rejects.toThrow('no train or validation question');
});
