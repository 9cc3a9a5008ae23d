import { format } from 'node:util';
import { vi } from 'vitest';

/**
 * Runs `work` in this process as a command would run: in `cwd`, with only `env`, and with its output and exit code
 * captured. Starting a process would take most of such a test's time.
 */
export async function asCommand({ cwd, env }, work) {
  const result = { stdout: '', stderr: '', output: '' };
  const capture = (stream) => (text) => {
    result[stream] += text;
    result.output += text;
    return true;
  };
  const asLine =
    (write) =>
    (...parts) =>
      write(`${format(...parts)}\n`);
  const spies = [
    vi.spyOn(process.stdout, 'write').mockImplementation(capture('stdout')),
    vi.spyOn(process.stderr, 'write').mockImplementation(capture('stderr')),
    vi.spyOn(console, 'log').mockImplementation(asLine(capture('stdout'))),
    vi.spyOn(console, 'error').mockImplementation(asLine(capture('stderr'))),
  ];
  const before = process.cwd();
  for (const name of Object.keys({ ...process.env, ...env })) vi.stubEnv(name, env[name]);
  process.chdir(cwd);
  try {
    const value = await work();
    return { ...result, value, code: process.exitCode ?? 0 };
  } finally {
    process.exitCode = undefined;
    process.chdir(before);
    vi.unstubAllEnvs();
    for (const spy of spies) spy.mockRestore();
  }
}
