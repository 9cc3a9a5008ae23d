import { expect, test } from 'vitest';
import { readVariables } from '../../src/options/environment.ts';
import { project, repository } from '../support/project.ts';

// Asks a real endpoint, named by the usual variables or `.env`, and so costs a few requests. It checks that we and
// the server understand each other, never that the model is right.

const USED = /^(OPENAI_|VLLM_|EVAL_|TASK_MODEL_|MODEL_ID$|NODE_EXTRA_CA_CERTS$)/;
const endpoint = Object.fromEntries(
  Object.entries(readVariables(repository)).filter(([name]) => USED.test(name)),
);

async function live(env) {
  if (!endpoint.MODEL_ID && !endpoint.EVAL_MODEL && !endpoint.VLLM_BASE_URL) {
    throw new Error('Set MODEL_ID, and OPENAI_BASE_URL or OPENAI_API_KEY.');
  }
  const run = project({}, { ...endpoint, EVAL_DATA: 'sample', EVAL_LIMIT: '2', EVAL_OUT_DIR: 'out' });
  return { ...(await run.run(env)), run };
}

test.for([{}, { EVAL_TOOLS: 'text' }, { EVAL_TOOLS: 'off' }])(
  'every question gets a reply with %j',
  async (env) => {
    const { code, output, run } = await live(env);
    expect(code, output).toBe(0);
    expect(run.summary('out')).toMatchObject({ n: 2, n_errors: 0 });
    expect(run.predictions('out').some(({ raw }) => raw)).toBe(true);
  },
);

test('the server accepts a conversation of several turns', async () => {
  const { code, output, run } = await live({
    EVAL_TOPOLOGY: 'decentralized',
    EVAL_TEAM_SIZE: '2',
    EVAL_LIMIT: '1',
  });
  expect(code, output).toBe(0);
  expect(run.traces('out')[0].turns).toHaveLength(4);
});

test.for(['on', 'off'])('replies have token counts with stream: %s', async (EVAL_STREAM) => {
  const { code, output, run } = await live({ EVAL_STREAM, EVAL_TOOLS: 'off' });
  expect(code, output).toBe(0);
  expect(run.summary('out')).toMatchObject({ n_errors: 0, n_without_usage: 0 });
});

test('the token cap is honoured, and a cut reply is no error', async () => {
  const { code, output, run } = await live({ EVAL_MAX_TOKENS: '16', EVAL_TOOLS: 'off' });
  expect(code, output).toBe(0);
  expect(run.summary('out').completion_tokens).toBeLessThanOrEqual(2 * 16);
});
