import { expect, test } from 'vitest';
import { scratch } from '../../test/support/fixtures.ts';
import { gpqa } from '../benchmarks/gpqa/index.ts';
import { chooseModel } from '../engine/model.ts';
import { planVariants } from '../engine/variants.ts';
import { DEFAULTS } from '../options/schema.ts';
import { METHODS } from './methods/index.ts';
import { times } from './sampling.ts';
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
  vacancy: async () => {},
  async chat(request) {
    const said = say(request);
    const { content, ...rest } = typeof said === 'string' ? { content: said } : said;
    return { message: { role: 'assistant', content }, finish: 'stop', usage: null, seconds: 0, ...rest };
  },
});

function search(
  method,
  budget,
  { rows = 12, status = {}, reflect = ({ seed }) => 'Go'.padEnd(seed % 97, '!') } = {},
) {
  const [variant] = planVariants(
    gpqa(),
    chooseModel(
      { options: { ...DEFAULTS, topology: ['sequential'], teamSize: 2 }, setBy: {}, variables: {} },
      () => {},
    ),
    () => {},
  );
  return runSearch({
    method,
    variant,
    team: {
      family: 'sequential',
      roles: variant.topology.roles,
      feeds: variant.topology.feeds,
      size: 2,
      task: 'gpqa',
    },
    train: questions('t', rows),
    validation: questions('v', rows),
    budget,
    model: saying(({ seed, messages }) => `Answer: ${'ABCD'[(seed + messages[0].content.length) % 4]}`),
    reflector: {
      model: saying(reflect),
      sampling: variant.sampling,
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
      // The search stops a method that overspends, which would hide a method that miscounts.
      const optimize = (given) => method.optimize(given).catch(() => 'overspent');
      const found = await search({ optimize }, budget, { rows });
      expect(found.stop_reason).not.toBe('overspent');
      expect(found.budget.charged).toBeLessThanOrEqual(budget);
    }
  }
});

test('remaining() falls by each new rollout, and not by a repeated one', async () => {
  const seen = [];
  async function optimize({ run, remaining, train, seedPrompts }) {
    for (const step of ['a', 'a', 'b']) {
      await run(seedPrompts, train, step);
      seen.push(remaining());
    }
  }
  await search({ optimize }, 30);
  expect(seen).toEqual([18, 18, 6]);
});

test.each([
  ['cut by the cap', { content: '<prompt>Always check the', finish: 'length' }],
  ['marked as a refusal', { content: 'Das geht leider nicht.', declined: true }],
  ['stopped by a filter', { content: '', finish: 'refused' }],
])('a reflection that is %s is no candidate, and is counted', async (_, reply) => {
  const { method } = await METHODS.gepa();
  const found = await search(method, 200, { reflect: () => reply });
  expect(found).toMatchObject({
    stop_reason: 'no_proposals',
    readings: { proposals: { asked: 5, unreadable: 5 } },
  });
});

test.each(['mapro', 'maspo'])("%s counts and reports its judge's unreadable verdicts", async (name) => {
  const notices = [];
  const { method } = await METHODS[name]();
  const { verdicts } = (await search(method, 60, { status: { notify: (line) => notices.push(line) } }))
    .readings;
  expect(verdicts.unreadable).toBeGreaterThan(0);
  expect(notices.join()).toContain(
    `${verdicts.asked} of the judge's ${verdicts.asked} verdicts could not be read`,
  );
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
