import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { resolve } from 'node:path';
import { caseScope } from '../core/case-scope.ts';
import { errorMessage, TaskError } from '../util/errors.ts';
import { releaseOnInterrupt, waitOutInterrupt } from '../util/interrupt.ts';
import type { AgentContext } from './types.ts';

const MAX_OUTPUT_BYTES = 10 * 2 ** 20;
const SHOWN_STDERR_LENGTH = 2000;
/** A shorter key, such as "x", stands in other values by chance. */
const SHORTEST_KEY = 8;

interface Program {
  file: string;
  args: string[];
  cwd: string;
  env: NodeJS.ProcessEnv;
}

/** A key may stand under any name, or within a URL. */
function withoutKeys(env: NodeJS.ProcessEnv, keys: string[]): NodeJS.ProcessEnv {
  const holdsKey = (value = ''): boolean =>
    keys.some((key) => (key.length < SHORTEST_KEY ? value === key : value.includes(key)));
  return Object.fromEntries(Object.entries(env).filter(([, value]) => !holdsKey(value)));
}

/** Resolves with its stdout. The program leads a process group, so that whatever it starts ends with it. */
async function runProgram(
  { file, args, cwd, env }: Program,
  stdin: string,
  signal: AbortSignal,
): Promise<string> {
  await waitOutInterrupt();
  signal.throwIfAborted();
  const child = spawn(file, args, { cwd, env, detached: true });
  const output: Buffer[] = [];
  let [size, stderr] = [0, ''];

  function kill(): void {
    try {
      process.kill(-Number(child.pid), 'SIGKILL');
    } catch {
      // The group is empty by now, or the system has none.
      child.kill('SIGKILL');
    }
  }

  const forget = releaseOnInterrupt(async () => {
    kill();
    forget();
  });
  signal.addEventListener('abort', kill);
  child.on('exit', kill);
  child.stdout.on('data', (chunk: Buffer) => {
    size += chunk.length;
    if (size > MAX_OUTPUT_BYTES) kill();
    else output.push(chunk);
  });
  child.stderr.setEncoding('utf8').on('data', (text: string) => {
    stderr = (stderr + text).slice(-SHOWN_STDERR_LENGTH);
  });
  // A program need not read its input.
  child.stdin.on('error', () => {}).end(stdin);

  try {
    const [code, killedBy] = await once(child, 'close').catch((error) => {
      throw new TaskError(`The agent could not start ${file} in ${cwd}: ${errorMessage(error)}`);
    });
    await waitOutInterrupt();
    if (size > MAX_OUTPUT_BYTES) throw new TaskError(`The agent ${file} wrote over 10 MB to stdout.`);
    if (code === 0) return Buffer.concat(output).toString().trimEnd();
    const ending = code === null ? `was ended by ${killedBy}` : `exited with code ${code}`;
    throw new TaskError(`The agent ${file} ${ending}.\n${stderr}`.trim());
  } finally {
    signal.removeEventListener('abort', kill);
    forget();
  }
}

/**
 * An agent that runs a program, without a shell. The program reads the input on stdin, and writes its reply to stdout.
 * `OPENAI_BASE_URL` and Anthropic's variables lead it to the run's server through us, so it never gets the real key.
 *
 * @example
 * await describeEval(support, { agent: command('python3', ['agent.py']) });
 */
export function command(
  file: string,
  args: string[] = [],
  { cwd = '.', env }: { cwd?: string; env?: Record<string, string | undefined> } = {},
): (input: unknown, context: AgentContext) => Promise<string> {
  return async (input, { serve, messages, signal }) => {
    const context = caseScope.getStore()?.code?.context;
    if (!context) throw new TaskError('command() runs only as the agent of a case.');
    const { root, modelKeys } = context.variant;
    // biome-ignore lint/style/noProcessEnv: the program inherits it, and no option is read here
    const own = withoutKeys({ ...process.env, ...env, ANTHROPIC_AUTH_TOKEN: undefined }, modelKeys);
    // A proxy cannot reach our address.
    const direct = [own.no_proxy ?? own.NO_PROXY ?? [], '127.0.0.1'].flat().join();
    const all = { ...own, NO_PROXY: direct, no_proxy: direct, ...(await serve()).env };
    const given = context.question.user ? messages : input;
    const stdin = typeof given === 'string' ? given : JSON.stringify(given);
    return runProgram({ file, args, cwd: resolve(root, cwd), env: all }, stdin, signal);
  };
}
