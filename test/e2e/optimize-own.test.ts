import { existsSync } from 'node:fs';
import { expect, test } from 'vitest';
import { readJson, serve } from '../support/fixtures.ts';
import { ADVICE, reflecting } from '../support/planted.ts';
import { CONFIG, project, using } from '../support/project.ts';
import { doubled, doubles } from '../support/tasks.ts';

const SEED = 'Work it out.';

const evalFile = (options) => `import { defineTask, describeEval } from 'vitest-proctor';
import { finish } from '../src/finish.ts';
const task = defineTask({
  name: 'doubles',
  data: ${JSON.stringify(doubles(60))},
  passWhen: 'all',
  scorers: {
    // A skip must be neither a miss nor an outage to an optimizer.
    some: ({ expected }) => (expected % 4 ? { skip: true } : true),
    correct: ({ output, expected }) => ({ score: Number(output == expected), explanation: 'It is off by ' + (output - expected) }),
  },
});
await describeEval(task, { minAccuracy: 0.9, ${options} });`;

const AGENT = `agent: {
  name: 'doubler',
  prompts: { system: '${SEED}' },
  async run(input, { fetch, baseURL, model, prompts }) {
    const messages = [{ role: 'system', content: prompts.system }, { role: 'user', content: input }];
    const response = await fetch(baseURL + '/chat/completions', { method: 'POST', body: JSON.stringify({ model, messages }) });
    return finish((await response.json()).choices[0].message.content);
  },
}`;

const topology = (feeds) => `topology: {
  name: 'relay',
  roles: { noter: 'Take notes.', solver: '${SEED}' },
  ${feeds}
  async run(question, team) {
    const notes = await team.agent('noter').ask(question);
    return team.decide(await team.agent('solver').ask(question + team.handOff(notes)));
  },
}`;

/** The model is right on a third of the questions, and on all once the solver's prompt holds the advice. */
async function ownProject(options) {
  const server = await serve((request) => {
    if (!/#\d/.test(request.text) || request.text.includes('Reply with one number')) return '0.5';
    const isAdvised = request.system.includes(SEED) && request.system.includes(ADVICE);
    return String(doubled(request) + (isAdvised || doubled(request) % 3 === 0 ? 0 : 7));
  });
  const reflector = await serve(reflecting);
  const run = project(
    {
      'evals/own.eval.ts': evalFile(options),
      'src/finish.ts': 'export const finish = (text: string) => text;',
    },
    using(server, { REFLECTION_MODEL_BASE_URL: reflector.url }),
  );
  const optimize = (method, budget = 120) =>
    run.startProctor([
      'optimize',
      'evals/own.eval.ts',
      '--method',
      method,
      '--budget',
      `${budget}`,
      '--out',
      'job',
    ]).done;
  return { ...run, server, reflector, optimize };
}

test.for(['gepa', 'mipro'])("%s improves an agent's prompt, and its eval then passes", async (method) => {
  const run = await ownProject(AGENT);
  const { code, stdout, stderr } = await run.optimize(method, 700);
  expect(code, stderr).toBe(0);
  expect(JSON.parse(stdout)).toMatchObject({ deployed_mean: 1, fallback_reason: null });
  expect(readJson(run.root, 'job', 'result.json').protocol_conformant).toBe(false);
  expect((await run.vitest(['run', 'evals/own'])).code).toBe(1);
  expect((await run.vitest(['run', 'evals/own'], { EVAL_PROMPTS: 'job/prompts' })).code).toBe(0);
});

test("the scorers' reasons reach the reflection model, and changed code is scored again on the stored replies", async () => {
  const run = await ownProject(AGENT);
  const first = JSON.parse((await run.optimize('gepa')).stdout);
  expect(run.reflector.requests.at(-1).text).toContain('The scorer correct says: It is off by 7');
  run.server.requests.length = 0;
  expect(JSON.parse((await run.optimize('gepa')).stdout)).toEqual(first);
  expect(run.server.requests).toEqual([]);

  run.write({ 'src/finish.ts': "export const finish = () => '-1';" });
  const args = [
    'optimize',
    'evals/own.eval.ts',
    '--method=gepa',
    '--budget=120',
    '--out=job',
    '--phase=test',
  ];
  const { stdout } = await run.startProctor(args).done;
  expect([first.deployed_mean, JSON.parse(stdout).deployed_mean, run.server.requests]).toEqual([1, 0, []]);
});

test.for(['mapro', 'maspo'])('%s runs on a topology that declares its feeds', async (method) => {
  const run = await ownProject(topology("feeds: { noter: ['solver'] },"));
  const { code, stdout, stderr } = await run.optimize(method, 300);
  expect(code, stderr).toBe(0);
  expect(JSON.parse(stdout).deployed_mean).toBe(1);
  expect(run.reflector.requests.at(-1).text).toContain('The output of noter goes to solver.');
});

test.for([
  ['mapro', AGENT, /mapro needs .* Use --method gepa or mipro/],
  ['maspo', topology(''), /maspo needs .* declares no feeds\. Use --method gepa or mipro/],
  ['gepa', "agent: () => '1'", /The agent has no prompts to optimize/],
])('%s refuses what it cannot search, before any request (%#)', async ([method, options, message]) => {
  const run = await ownProject(options);
  expect(await run.optimize(method)).toMatchObject({ code: 2, stderr: expect.stringMatching(message) });
  expect([run.server.requests, run.reflector.requests, existsSync(run.path('job'))]).toEqual([[], [], false]);
});

test('an agent that is given to the plugin is refused', async () => {
  const run = await ownProject('');
  run.write({ 'vitest.config.ts': CONFIG.replace('proctor()', "proctor({ agent: () => '1' })") });
  const { code, output } = await run.vitest(['run', 'evals/own']);
  expect([code, output]).toEqual([2, expect.stringContaining('Pass your own agent to describeEval')]);
});
