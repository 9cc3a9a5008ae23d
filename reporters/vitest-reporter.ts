import { appendFileSync, existsSync, readdirSync } from 'node:fs';
import { join, relative } from 'node:path';
import type { Reporter, Vitest } from 'vitest/node';
import { closeCommand, conclude } from '../src/engine/finish.ts';
import { mergeShards } from '../src/engine/merge.ts';
import { demoNotice } from '../src/engine/model.ts';
import { nameOf } from '../src/engine/plan.ts';
import { readVariables } from '../src/options/environment.ts';
import { findGate } from '../src/options/gates.ts';
import { findOutDir } from '../src/options/resolve.ts';
import { toExitCode } from '../src/results/gate.ts';
import { unlockFolder } from '../src/results/store/lock.ts';
import { updateManifest } from '../src/results/store/manifest.ts';
import { archiveOldPass } from '../src/results/store/run-folder.ts';
import { errorMessage } from '../src/util/errors.ts';
import { printable } from '../src/util/text.ts';
import { type Context, EVAL_SUFFIX, type Header } from '../src/vitest/worker-protocol.ts';
import { type Findings, type Harvest, harvest, isRefusal, shareText } from './collect-results.ts';
import { formatMarkdownSummary } from './markdown.ts';
import { createStatusLine } from './status-line.ts';
import { type Conclusion, formatTerminalSummary } from './terminal.ts';

const MOST_FAULTS = 3;
const NOTHING_SELECTED =
  'No question was selected. Check -t, which matches a question id or a domain, and that a *.eval.ts file awaits describeEval.';
const NOTHING_MERGED =
  'The blobs hold no question to judge. Check that the shards name the eval, as in vitest run evals/gpqa.';

interface RunState extends Findings {
  conclusions: Conclusion[];
  /** Whole evals, and the folders that they hold until the command ends. */
  headers: Header[];
  /** The eval files that declared an eval. */
  files: string[];
  hostFailed: boolean;
  /** What others had set before Vitest counted our red cases. */
  exitCode: typeof process.exitCode;
}

function emptyState(): RunState {
  return {
    evals: [],
    refusals: [],
    faults: [],
    conclusions: [],
    headers: [],
    files: [],
    hostFailed: false,
    exitCode: undefined,
  };
}

function hasCases({ header }: Harvest): boolean {
  return header.parts.some(({ selected }) => selected > 0);
}

/** A filter or a skip must not let an eval slip past its gates, or a topology past `minQuestions`. */
function emptiedGates({ name, parts, options, shard }: Header): string[] {
  const emptied = shard ? [] : parts.filter(({ selected }) => selected === 0);
  const gate = options.minQuestions
    ? 'minQuestions'
    : emptied.length === parts.length && findGate({}, options);
  return emptied.flatMap(({ setup }) =>
    gate
      ? `No question of ${name} (${setup.topology}) was selected, so its ${gate} cannot be judged. Check -t, skip and only.`
      : [],
  );
}

/** Turns the cases' results into files, a summary and the exit code, under whatever other reporters run. */
export function evalReporter(vitest: Vitest, context: Context): Reporter {
  const { notify } = createStatusLine({ columns: context.columns, quiet: false });
  const merging = Boolean(vitest.config.mergeReports);
  const prompts = new Map<string, string>();
  let state = emptyState();

  // Under `vitest run`, a signal ends the process without any reporter hook.
  function onInterrupt(): void {
    notify('Interrupted. The replies so far are saved: run the same command to resume.');
  }

  function finish(found: Harvest): void {
    state.headers.push(found.header);
    try {
      if (found.header.run) state.conclusions.push(conclude(found, found.header.run, context.command));
    } catch (error) {
      refuse(error);
    }
  }

  async function concludeMerged(): Promise<void> {
    const firsts = new Map(state.evals.toReversed().map(({ header }) => [header.name, header]));
    for (const [name, first] of firsts) {
      const shards = state.evals.filter(({ header }) => header.name === name);
      finish(await mergeShards(first, shards, context, { shared: firsts.size > 1, notify }));
      // A shard with errors would otherwise be resumed for ever, although the merge has judged it.
      if (!state.conclusions.at(-1)?.over) continue;
      for (const { header } of shards)
        if (header.run) updateManifest(header.run, { finished: true, open_command: undefined });
    }
  }

  function refuse(error: unknown): void {
    state.refusals.push({ message: errorMessage(error) });
  }

  /** As when `--changed` drops a file that the command names. */
  function unjudgedFiles(): string[] {
    const { root, files, flags, pluginOptions } = context;
    const gate = findGate(readVariables(root), { ...pluginOptions, ...flags });
    return files
      .filter((file) => gate && !state.files.includes(file))
      .map((file) => `${gate} is set, but no eval of ${relative(root, file)} ran, so it cannot be judged.`);
  }

  function clearOldPasses(): void {
    const { root, files, flags, pluginOptions } = context;
    const names = [
      ...files.map((file) => nameOf(root, file, 0)),
      ...state.evals.map(({ header }) => header.name),
    ];
    for (const own of [{}, ...state.refusals, ...state.evals.map(({ header }) => header.options)]) {
      const outDir = findOutDir(root, flags, own, pluginOptions);
      if (!outDir || !existsSync(`${outDir}/`)) continue;
      const subfolders = readdirSync(outDir).filter(
        (name) => names.includes(name) || names.includes(name.replace(/-\d+$/, '')),
      );
      for (const name of ['', ...subfolders]) archiveOldPass(join(outDir, name), notify);
    }
  }

  function print(): void {
    for (const { where, error } of state.faults.slice(0, MOST_FAULTS)) {
      notify(`\nFAIL ${where}`);
      vitest.logger.printError(
        { ...error, message: printable(error.message) },
        { project: vitest.getRootProject() },
      );
    }
    if (state.faults.length > MOST_FAULTS)
      notify(`and ${state.faults.length - MOST_FAULTS} more failures like these`);
    const stepSummary = readVariables(context.root).GITHUB_STEP_SUMMARY;
    for (const conclusion of state.conclusions) {
      const summaries = conclusion.teams.map(({ summary }) => summary);
      process.stderr.write(formatTerminalSummary(conclusion, Boolean(context.columns)));
      if (summaries[0]?.demo) notify(demoNotice(`the ${summaries[0].setup.data} questions`));
      if (stepSummary && !context.shard) appendFileSync(stepSummary, formatMarkdownSummary(summaries));
    }
  }

  return {
    onTestRunStart() {
      state = emptyState();
      if (!merging && !context.watching) process.once('exit', onInterrupt);
    },

    onTestCaseResult: (test) => shareText(test, prompts),

    onTestModuleEnd(module) {
      if (!context.watching) state.exitCode = process.exitCode;
      if (!EVAL_SUFFIX.test(module.moduleId)) {
        state.hostFailed ||= !module.ok();
        return;
      }
      const { evals, refusals, faults } = harvest(module);
      state.evals.push(...evals);
      if (evals.length + refusals.length + faults.length > 0) state.files.push(module.moduleId);
      state.refusals = state.refusals.concat(refusals);
      state.faults = state.faults.concat(faults);
      // Written at once, so that a later eval file cannot take these results down with it.
      if (!merging) evals.forEach(finish);
    },

    async onTestRunEnd(modules, unhandledErrors, reason) {
      process.off('exit', onInterrupt);
      state.refusals.push(...unhandledErrors.filter(isRefusal));
      const crashed = !unhandledErrors.every(isRefusal) && !vitest.config.dangerouslyIgnoreUnhandledErrors;
      const hostFailed =
        state.hostFailed || modules.some((module) => !EVAL_SUFFIX.test(module.moduleId) && !module.ok());
      const otherFailure = crashed || hostFailed || state.faults.length > 0 || reason === 'interrupted';
      // The wait also lets the other reporters print first, so that the verdict is the last thing on screen.
      await (merging && state.evals.some(hasCases) ? concludeMerged().catch(refuse) : undefined);

      const emptyShard = context.shard && state.evals.length > 0;
      if (!state.evals.some(hasCases) && !emptyShard && !otherFailure && state.refusals.length === 0) {
        refuse(merging ? NOTHING_MERGED : NOTHING_SELECTED);
      } else if (!context.watching)
        [...state.headers.flatMap(emptiedGates), ...unjudgedFiles()].forEach(refuse);
      try {
        closeCommand(state.conclusions, state.refusals.length > 0 || reason === 'interrupted');
        if (!context.watching && (state.refusals.length > 0 || otherFailure)) clearOldPasses();
        print();
      } catch (error) {
        refuse(error);
      }
      for (const { run } of state.headers) if (run) unlockFolder(run.folder);
      for (const message of new Set(state.refusals.map(({ message }) => message))) notify(`\n${message}`);

      const codes = state.conclusions.flatMap(({ teams }) => teams.map(({ summary }) => toExitCode(summary)));
      if (otherFailure || codes.includes(1)) process.exitCode = 1;
      else process.exitCode = state.refusals.length > 0 || codes.includes(2) ? 2 : state.exitCode || 0;
    },
  };
}
