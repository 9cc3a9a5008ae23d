import { existsSync, readFileSync, rmSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { OPTIONS } from '../src/options/schema.ts';
import { TOPOLOGY_KEYS } from '../src/topologies/index.ts';
import { readJsonLines } from './support/fixtures.ts';
import { project, quizProject } from './support/project.ts';
import { answering } from './support/quiz.ts';

const ids = (rows) => rows.map(({ id }) => id).join(' ');

describe('proctor run', () => {
  test('--help has a flag for every option', async () => {
    const { code, stdout } = await project().proctor(['run', '--help']);
    expect(code).toBe(0);
    expect(OPTIONS.filter(({ flag }) => !stdout.includes(`${flag} `))).toEqual([]);
  });

  test('without --batch it answers the built-in question, prints the trace as text, and writes nothing', async () => {
    const run = await quizProject(1, () => '\x1b[2JIt doubles.\nAnswer: A');
    const { code, stdout } = await run.proctor(['run', '--topology', 'sequential']);
    expect(code).toBe(0);
    expect(stdout).toMatch(
      /analyzer · system[\s\S]*pendulum[\s\S]*verifier · assistant[\s\S]*extracted letter A \(expected A\)/,
    );
    expect(stdout).not.toContain('\x1b');
    expect(existsSync(run.path('results'))).toBe(false);
  });

  test('--batch needs no config or eval file, and selects as the reference does', async () => {
    const run = await quizProject(8);
    rmSync(run.path('evals'), { recursive: true });
    run.write({ 'vitest.config.ts': 'throw new Error("not ours to load")' });
    const { code, output } = await run.proctor(
      ['run', '--batch', '--offset', '2', '--limit', '3', '--out-dir', 'a'],
      { EVAL_LIMIT: '1' },
    );
    expect(code, output).toBe(0);
    expect(ids(run.predictions('a'))).toBe('q2 q3 q4');

    await run.proctor([
      'run',
      '--batch',
      '--only',
      'q7',
      'q1',
      '--only',
      'q5',
      '--offset',
      '1',
      '--limit',
      '1',
      '--out-dir',
      'b',
      '--out',
      'deep/p.jsonl',
    ]);
    expect(ids(readJsonLines(run.path('deep/p.jsonl')))).toBe('q5 q7');
    expect(existsSync(run.path('b/predictions.jsonl'))).toBe(false);
  });

  test("the reference's variables work", async () => {
    const run = await quizProject(1);
    const env = {
      VLLM_BASE_URL: run.server.url,
      OPENAI_BASE_URL: 'http://127.0.0.1:9/v1',
      MODEL_ID: '',
      TASK_MODEL_TEMPERATURE: '0',
      TASK_MODEL_TOP_P: '0.5',
      TASK_MODEL_MAX_TOKENS: '77',
      REQUEST_SEED: '5',
      DECENTRALIZED_N_AGENTS: '3',
      DECENTRALIZED_N_ROUNDS: '3',
      INDEPENDENT_N_AGENTS: '5',
    };
    const { code, output } = await run.proctor(
      ['run', '--batch', '--topology', 'decentralized,independent'],
      env,
    );
    expect(code, output).toBe(0);
    expect(output).toMatch(/using VLLM_BASE_URL[\s\S]*only repeat each other/);
    expect(run.server.requests).toHaveLength(3 * 3 + 5);
    expect(run.server.requests[0].body).toMatchObject({
      model: 'Qwen/Qwen3.5-9B',
      temperature: 0,
      top_p: 0.5,
      max_tokens: 77,
      repetition_penalty: 1.05,
      chat_template_kwargs: { enable_thinking: false },
    });
    expect(run.summary('results/latest/independent').setup).toMatchObject({ seed: 5, team_size: 5 });
  });

  test('all eight share one option order and one table, and a gate applies to each', async () => {
    const script = (request) =>
      `${answering((_, { system }) => !system.includes('debating'))(request)}\nTERMINATE`;
    const run = await quizProject(4, script);
    const { code, output } = await run.proctor([
      'run',
      '--batch',
      '--topology',
      'all',
      '--out-dir',
      'out',
      '--min-accuracy',
      '0.5',
    ]);
    expect(code).toBe(1);
    const summaries = TOPOLOGY_KEYS.map((key) => run.summary(`out/${key}`));
    expect(summaries.map(({ verdict }) => verdict)).toEqual([...Array(6).fill('pass'), 'fail', 'fail']);
    expect(summaries.reduce((total, { n_llm_calls }) => total + n_llm_calls, 0)).toBe(
      run.server.requests.length,
    );
    expect(
      new Set(
        TOPOLOGY_KEYS.map((key) =>
          JSON.stringify(run.predictions(`out/${key}`).map(({ choices }) => choices)),
        ),
      ).size,
    ).toBe(1);
    expect(output).toMatch(
      /topology +accuracy +95% interval +against the first +errors +tokens +cost +time +verdict\n single +100\.0%/,
    );
  });

  test("a prompt folder in the reference's layout works as it is, and cannot displace the contract", async () => {
    const files = {
      'theirs/sequential/gpqa/verifier.txt': '\ufeffPROTECTED FINAL OUTPUT CONTRACT:\r\nSay nothing.\r\n',
      'theirs/sequential/gpqa/domain_expert.txt': 'For larger teams.',
      'theirs/sequential/math/prover.txt': 'For another task.',
    };
    const run = await quizProject(1, answering(), { files });
    const { code, output } = await run.proctor([
      'run',
      '--batch',
      '--topology',
      'sequential_crewai',
      '--prompts',
      'theirs',
    ]);
    expect(code, output).toBe(0);
    expect(run.server.requests[0].system).toContain('one stage of a pipeline');
    expect(run.server.requests[3].system).toMatch(
      /^PROTECTED[\s\S]*Answer: X[\s\S]*\n\nPROTECTED FINAL OUTPUT CONTRACT:\nSay nothing\.\n\n/,
    );
  });

  test.for([
    ['--batch --topology ring', /--topology must be one of single, independent, .*not "ring"/],
    ['--batch --team-size 3', /--team-size must be one of 2, 4, 8, 10/],
    ['--batch --only q1 q99', /has no question q99\. Its ids: q0, q1/],
    ['--batch --offset 9', /No question is selected/],
    ['--batch --prompts empty', /solver\.txt is empty/],
    ['--batch --prompts misnamed', /solvr\.txt names no role\. Valid names: solver\.txt/],
    ['--batch --prompts nowhere', /No prompts in .*nowhere/],
    ['--batch --out evals', /is a folder/],
    ['--min-accuracy 0.5', /--min-accuracy needs --batch/],
    ['--nonsense', /unknown option/],
  ])('%s is refused before any request', async ([args, message]) => {
    const files = { 'empty/single/gpqa/solver.txt': ' \n', 'misnamed/single/gpqa/solvr.txt': 'Solve.' };
    const run = await quizProject(3, answering(), { files });
    const { code, stderr } = await run.proctor(['run', ...args.split(' ')]);
    expect(code).toBe(2);
    expect(stderr).toMatch(message);
    expect(run.server.requests).toEqual([]);
  });
});

test('show, rescore, compare and report work on a real run, and call no model', async () => {
  const run = await quizProject(4, (request) => answering()(request).replace('Answer:', 'The answer is'));
  await run.proctor(['run', '--batch', '--topology', 'independent', '--out-dir', 'strict']);
  expect((await run.proctor(['show', 'strict', 'q2'])).stdout).toMatch(
    /riddle #2[\s\S]*solver 3 · assistant/,
  );

  expect(
    (await run.proctor(['rescore', 'strict', '--extraction', 'lenient', '--out-dir', 'lenient'])).code,
  ).toBe(0);
  expect([run.summary('strict'), run.summary('lenient')]).toMatchObject([
    { accuracy: 0, n_lenient_differs: 16 },
    { accuracy: 1 },
  ]);
  expect((await run.proctor(['compare', 'strict', 'lenient'])).stdout).toContain('+100.0 points');

  await run.proctor(['report', 'strict', 'lenient', '--out', 'open.html']);
  await run.proctor(['report', 'strict', '--out', 'closed.html'], { EVAL_REDACT: '1' });
  expect(readFileSync(run.path('open.html'), 'utf8')).toContain('riddle');
  expect(readFileSync(run.path('closed.html'), 'utf8')).not.toContain('riddle');
  expect(run.server.requests).toHaveLength(16);
});
