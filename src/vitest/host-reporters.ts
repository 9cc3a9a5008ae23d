import { type Reporter, ReportersMap, type TestModule, type Vitest } from 'vitest/node';
import { isSetupError } from './collect-results.ts';
import { EVAL_SUFFIX } from './worker-protocol.ts';

type Entry = Vitest['config']['reporters'][number];

/** These print or annotate each failure. A wrong answer is a result, so they see the host's own tests alone. */
const SUMMARISING = ['default', 'agent', 'minimal', 'dot', 'github-actions'];
/** These were asked for a line on each case, so they lose only their closing list of failures. */
const LISTING = ['verbose', 'tree'];

/** Takes a specification, a module, or anything inside a module. */
function isEval(subject: unknown): boolean {
  const { moduleId, module, entity } = Object(subject);
  return typeof moduleId === 'string'
    ? EVAL_SUFFIX.test(moduleId)
    : Boolean(module ?? entity) && isEval(module ?? entity);
}

/** Wraps one of Vitest's terminal reporters so that it passes over eval files. Any other is returned as it is. */
export function withoutEvals(entry: Entry, vitest: Vitest, hasEvals: () => boolean): Entry {
  if (!Array.isArray(entry)) return entry;
  const [name, options] = entry;
  if (![...SUMMARISING, ...LISTING].includes(name)) return entry;
  const Builtin = ReportersMap[name as 'default'];
  // Its live window would fight with our progress line.
  const inner: Reporter = new Builtin({ ...options, summary: false });

  const overrides: Reporter = {
    // Red cases under a passing verdict must not bring up "Tests failed".
    onWatcherStart(files = vitest.state.getFiles(), errors) {
      const counted = files.filter(({ filepath }) => process.exitCode || !EVAL_SUFFIX.test(filepath));
      return inner.onWatcherStart?.(counted, errors);
    },
    onTestRunEnd(modules: readonly TestModule[], unhandled, reason) {
      const errors = unhandled.filter((error) => !isSetupError(error));
      const hosts = modules.filter((module) => !isEval(module));
      if (hosts.length > 0 || errors.length > 0 || !hasEvals())
        return inner.onTestRunEnd?.(hosts, errors, reason);
    },
  };
  return new Proxy(inner, {
    get(target, key) {
      const member = Reflect.get(key in overrides ? overrides : target, key);
      if (typeof member !== 'function') return member;
      return (...args: unknown[]) =>
        SUMMARISING.includes(name) && isEval(args[0]) ? undefined : member.apply(target, args);
    },
  });
}

export function isBlobReporter(entry: Entry): boolean {
  return Array.isArray(entry) ? entry[0] === 'blob' : /^Blob/.test(entry.constructor.name);
}

/** Vitest's blob reporter, and a way to wait for its write. That resolves with the error, if the write failed. */
export function watchBlobReporter(entry: Entry): { reporter: Reporter; written(): Promise<unknown> } {
  const reporter = (Array.isArray(entry) ? new ReportersMap.blob(entry[1] as object) : entry) as Reporter;
  const write = reporter.onTestRunEnd?.bind(reporter);
  let writing: Promise<unknown> | undefined;
  reporter.onTestRunEnd = async (...args) => {
    writing = (async () => write?.(...args))().catch((error) => error);
    await writing;
  };
  // Vitest calls every reporter's hook before it waits for any, so the write has begun one tick later.
  return { reporter, written: () => Promise.resolve().then(() => writing) };
}
