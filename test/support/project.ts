import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { onTestFinished } from 'vitest';
import { runProgram } from '../../src/cli/program.ts';
import { readJson, readJsonLines, scratch, serve, writeFiles } from './fixtures.ts';
import { asCommand } from './in-process.ts';
import { answering, quiz } from './quiz.ts';

export const repository = fileURLToPath(new URL('../..', import.meta.url));

export const CONFIG = `import { defineConfig } from 'vitest/config';
import { proctor } from 'vitest-proctor/plugin';
export default defineConfig({ plugins: [proctor()] });
`;

/** An eval file whose options are the given source text. */
export const evalFile = (options = '{}') =>
  `import { describeEval, gpqa } from 'vitest-proctor';\nawait describeEval(gpqa(), ${options});\n`;

/** The variables that point a run at a scripted server. */
export const using = (server, more = {}) => ({ OPENAI_BASE_URL: server.url, MODEL_ID: 'scripted', ...more });

/** A user's project with the built package linked into it. */
export function project(files = {}, env = {}) {
  const root = scratch({
    'package.json': '{ "type": "module" }',
    'vitest.config.ts': CONFIG,
    'evals/gpqa.eval.ts': evalFile(),
    ...files,
  });
  const modules = join(root, 'node_modules');
  mkdirSync(modules);
  symlinkSync(repository, join(modules, 'vitest-proctor'));
  for (const name of ['vitest', '@vitest', 'zod'])
    symlinkSync(join(repository, 'node_modules', name), join(modules, name));
  return projectAt(root, modules, env);
}

/**
 * The project at `root`, whose packages are in `modules`. Its processes get `env` and nothing of ours, and their hub
 * is a closed loopback port, so that no test can reach the network.
 */
export function projectAt(root, modules, env) {
  const base = {
    PATH: process.env.PATH,
    HOME: join(root, '.home'),
    HF_ENDPOINT: 'http://127.0.0.1:9',
    NO_COLOR: '1',
    ...env,
  };
  const inProcess = (work, more = {}) => asCommand({ cwd: root, env: { ...base, ...more } }, work);
  const proctor = (args, more = {}) => inProcess(() => runProgram(args), more);

  /** `output` grows as the process prints, and `done` resolves when it has ended. */
  function start(script, args, more = {}) {
    const child = spawn(process.execPath, [script, ...args], { cwd: root, env: { ...base, ...more } });
    onTestFinished(() => void child.kill('SIGKILL'));
    const result = { stdout: '', stderr: '', output: '' };
    for (const stream of ['stdout', 'stderr']) {
      child[stream].setEncoding('utf8').on('data', (text) => {
        result[stream] += text;
        result.output += text;
      });
    }
    const done = once(child, 'close').then(([code]) => ({ ...result, code }));
    return Object.assign(result, { child, done });
  }

  const startVitest = (args, more) => start(join(modules, 'vitest/vitest.mjs'), args, more);
  const startProctor = (args, more) => start(join(modules, 'vitest-proctor/dist/proctor.js'), args, more);
  return {
    root,
    path: (...parts) => join(root, ...parts),
    write: (more) => writeFiles(root, more),
    startVitest,
    startProctor,
    vitest: (args, more = {}) => startVitest(args, more).done,
    /** A script of the project's, in a process of its own. */
    node: (args, more = {}) => start(args[0], args.slice(1), more).done,
    startNode: (args, more = {}) => start(args[0], args.slice(1), more),
    inProcess,
    proctor,
    /** `proctor run --batch`, in this process: the engine without Vitest. */
    batch: (more = {}) => proctor(['run', '--batch'], more),
    /** `vitest run evals/gpqa`. */
    run: (more = {}, args = []) => startVitest(['run', 'evals/gpqa', ...args], more).done,
    summary: (folder = 'results/latest') => readJson(root, folder, 'summary.json'),
    predictions: (folder = 'results/latest') => readJsonLines(root, folder, 'predictions.jsonl'),
    traces: (folder = 'results/latest') => readJsonLines(root, folder, 'traces.jsonl'),
  };
}

/** A project with `count` made-up questions, and a scripted server that it is set up to ask. */
export async function quizProject(count, script = answering(), { files = {}, env = {}, latency = 0 } = {}) {
  const server = await serve(script, { latency });
  return {
    server,
    ...project({ 'quiz.jsonl': quiz(count), ...files }, using(server, { EVAL_DATA: 'quiz.jsonl', ...env })),
  };
}

/** A process that has been killed may stay listed, as a zombie, until something reaps it. */
export const isAlive = (pid) =>
  /^[^Z]/.test(spawnSync('ps', ['-o', 'stat=', '-p', pid.trim()]).stdout.toString());
