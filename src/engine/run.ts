import pLimit from 'p-limit';
import { createProgressMeter } from '../../reporters/progress.ts';
import type { Rollout, Status } from '../core/case-result.ts';
import { rollout } from '../core/rollout.ts';
import { resolveDownloadPaths } from '../options/environment.ts';
import { createEarlyStopTest } from '../results/early-stop.ts';
import { redacted } from '../results/redact.ts';
import { nestDestination } from '../results/store/layout.ts';
import { openRun, type RunFolder } from '../results/store/run-folder.ts';
import { SetupError } from '../util/errors.ts';
import { hashJson } from '../util/hash.ts';
import type { Part } from '../vitest/worker-protocol.ts';
import { connect, demoNotice } from './model.ts';
import { type Case, ownsDestination, type Prepared } from './plan.ts';

/** One eval while its cases run. */
export interface Session {
  /** Undefined when the case is no longer needed. */
  run(item: Case, signal: AbortSignal): Promise<Rollout | undefined>;
  close(): Promise<void>;
}

function openFolder(
  { settings, header, context, own, title, status, earlyStop }: Prepared,
  cases: Case[],
  shared: boolean,
): RunFolder {
  const { options, root, variables } = settings;
  // How replies are read, and what the file is called, change no request.
  const setups = header.parts.map(
    ({ setup: { extraction: _, extractor_version: _version, data: _data, ...setup } }) => setup,
  );
  const topologies = setups.map(({ topology }) => topology);
  const keys = cases.map(
    ({ part, content, repeat }) => `${content.slice(0, 12)}:${header.parts.indexOf(part)}:${repeat}`,
  );
  const subfolder = shared && !ownsDestination(settings, own) ? header.name : '';
  return openRun(
    {
      ...nestDestination(options, subfolder),
      root,
      label: [title, topologies.length > 1 ? 'topologies' : topologies[0], shared && header.name]
        .filter(Boolean)
        .join('-'),
      identity: hashJson([setups, options.cacheMode === 'replay']),
      topologies,
      selection: keys,
      baseline: options.baseline,
      fresh: options.fresh,
      resume: options.resume,
      earlyStop,
      command: context.command,
      watching: context.watching,
      redact: options.redact,
      cacheHome: resolveDownloadPaths(variables).cacheHome,
    },
    status.notify,
  );
}

/** Feeds outcomes to the judge in the order that they were asked: quick answers are not a fair sample. */
function earlyWatcher(part: Part, cases: Case[], minAccuracy: number): (item: Case, status: Status) => void {
  const judge = createEarlyStopTest(cases.length, minAccuracy);
  const arrived = new Map<Case | undefined, Status>();
  let next = 0;
  return (item, status) => {
    arrived.set(item, status);
    for (let due = arrived.get(cases[next]); due && !part.early; due = arrived.get(cases[++next]))
      part.early = judge(due);
  };
}

/** A bug in a user's topology may quote a reply, as `JSON.parse` does. Where it happened is still shown. */
function withoutMessage(error: unknown): unknown {
  if (error instanceof SetupError) return error;
  const frames = String(Object(error).stack)
    .split('\n')
    .filter((line) => /^ {4}at .*:\d+:\d+\)?$/.test(line));
  const message = 'The topology threw an error, whose message redact hides.';
  return Object.assign(new Error(message), { stack: [`Error: ${message}`, ...frames].join('\n') });
}

export async function startSession(prepared: Prepared, cases: Case[], shared: boolean): Promise<Session> {
  const { settings, header, status, title } = prepared;
  const { options } = settings;
  const watchers = new Map<Part, ReturnType<typeof earlyWatcher>>();
  for (const part of header.parts) {
    const own = cases.filter((item) => item.part === part);
    part.selected = new Set(own.map(({ position }) => position)).size;
    if (prepared.earlyStop && own.length > 0)
      watchers.set(part, earlyWatcher(part, own, options.minAccuracy ?? 0));
  }
  if (settings.fallback) status.notify(demoNotice(`the ${title} questions`));
  header.run = openFolder(prepared, cases, shared);
  const model = await connect(settings, status, header.run.journal);
  const meter = createProgressMeter(cases.length, status);
  const started = new Map<Part, number>();
  const door = pLimit(1);

  return {
    async run(item, signal) {
      const { plan, part, question, repeat } = item;
      // A question starts only when a request slot would otherwise idle. Slots stay full, yet questions that have
      // begun go first, so they finish steadily and a stopped run leaves few half done.
      await door(() => (part.early ? undefined : model.vacancy()));
      if (part.early) return undefined;
      const start = started.get(part) ?? performance.now();
      started.set(part, start);
      const result = await rollout({ ...plan, model }, question, repeat, signal).catch((error) => {
        throw options.redact ? withoutMessage(error) : error;
      });
      part.seconds = (performance.now() - start) / 1000;
      meter.add(result);
      watchers.get(part)?.(item, result.prediction.status);
      return options.redact ? redacted(result) : result;
    },
    async close() {
      meter.stop();
      await model.close();
    },
  };
}
