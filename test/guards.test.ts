import { expect, test } from 'vitest';
import { resolveSettings } from '../src/options/resolve.ts';
import { scratch } from './support/fixtures.ts';
import { evalFile, quizProject } from './support/project.ts';
import { answering } from './support/quiz.ts';
import { taskProject } from './support/tasks.ts';

const readEnv = (content) => resolveSettings({ root: scratch({ '.env': content }) }).options;

test.for([
  'A=1\n   \nEVAL_REDACT=1',
  'A=1\n  # a note\nEVAL_REDACT=1',
  '\uFEFFEVAL_REDACT=1\r\nA=1\r\n',
  'A=1\rEVAL_REDACT=1\r',
  'export EVAL_REDACT = "true" # why',
  '\tEVAL_REDACT=1\n# EVAL_LIMIT=1\nNOTE=see EVAL_LIMIT',
])('.env is read as it is meant: %j', (content) => {
  expect(readEnv(content)).toMatchObject({ redact: true });
});

test.for([
  [Buffer.from('\uFEFFEVAL_REDACT=1', 'utf16le'), 'UTF-16'],
  ...[
    'set EVAL_REDACT=1',
    '$env:EVAL_REDACT=1',
    'EVAL_REDACT 1',
    'eval_redact=1',
    'A="x\nEVAL_REDACT=1\nB=y"',
  ].map((content) => [content, 'Write it as EVAL_REDACT=value']),
])('.env is refused where a variable would be lost (%#)', ([content, cause]) => {
  expect(() => readEnv(content)).toThrow(cause);
});

test('a mistyped filter in an evals folder is exit 2, although the gate is in the file', async () => {
  const files = { 'evals/gate.eval.ts': evalFile('{ minAccuracy: 1 }'), 'src/a.test.ts': '' };
  const { code, output } = await (await quizProject(1, answering(), { files })).vitest([
    'run',
    'src',
    'evals/gatd',
  ]);
  expect([code, output]).toEqual([2, expect.stringContaining('"evals/gatd" matches no eval')]);
});

test('accept refuses a narrowed run that would shrink the baseline', async () => {
  const run = await quizProject(4);
  const accept = async (env) => (await run.batch(env)) && run.proctor(['accept', '--to', 'baseline.json']);
  expect((await accept({ EVAL_LIMIT: '3' })).code).toBe(0);
  expect(await accept({ EVAL_ONLY: 'q1' })).toMatchObject({
    code: 2,
    output: expect.stringContaining('shrink the baseline from 3'),
  });
});

test('beforeEach runs before its own case, as in any suite', async () => {
  const file = `import { beforeEach } from 'vitest';
    import { defineTask, describeEval } from 'vitest-proctor';
    let cart;
    const data = [1, 2, 3, 4].map((n) => ({ input: 'Buy item ' + n }));
    const agent = (input) => new Promise((resolve) => setTimeout(resolve, 5, cart.push(input)));
    await describeEval(defineTask({ name: 'cart', data, scorers: { alone: () => cart.length === 1 } }), { agent });
    beforeEach(() => { cart = []; });`;
  const run = await taskProject(() => '', { files: { 'evals/gpqa.eval.ts': file } });
  await run.run();
  expect(run.summary()).toMatchObject({ n: 4, accuracy: 1 });
});
