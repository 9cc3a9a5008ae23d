import type { RunnerTask } from 'vitest';
import type { Reporter, TestCase, TestModule, TestSuite, Vitest } from 'vitest/node';
import { formatComparison } from '../../reporters/comparison.ts';
import { listFailures, listFigures } from '../../reporters/figures.ts';
import { hasAnswers, nameModels } from '../../reporters/labels.ts';
import { layOutTable } from '../../reporters/ui-table.ts';
import { sumCosts } from '../core/chat.ts';
import type { FinishedRun } from '../engine/finish.ts';
import { formatDollars } from '../results/format-numbers.ts';
import { toExitCode } from '../results/gate.ts';
import type { Summary } from '../results/summary.ts';
import { shortPath } from '../util/paths.ts';
import { formatCount, formatList, formatPercent, oneLine, pluralize } from '../util/text.ts';
import { collectResults } from './collect-results.ts';
import { watchForNewerRun } from './newer-runs.ts';
import { type CaseMeta, type Context, EVAL_SUFFIX, type SuiteMeta } from './worker-protocol.ts';

// Vitest has no API for a summary in its UI, so this edits the tasks that the UI draws. Browser tests cover it.

/** The object that Vitest keeps behind a reported test or module, and sends to the UI. */
function toTask(entity: TestCase | TestSuite | TestModule): RunnerTask {
  return Reflect.get(entity, 'task');
}

/** As in `PASS 75.0% · single (30–95%) $0.02`. The list of tests cuts a row at about 50 characters, so the name comes early. */
function nameVerdict(summary: Summary, isTrial = false): string {
  const { verdict, accuracy, accuracy_ci95, cost_usd, name, n_errors, partial } = summary;
  const [low, high] = accuracy_ci95.map((end) => Math.round(end * 100));
  // A judge's cost would hide how the models differ.
  const ownCost = sumCosts([
    cost_usd,
    ...[summary.judge_usage, summary.user_usage].map((usage) => -(usage?.cost_usd ?? 0)),
  ]);
  const words = [
    isTrial && `Trial of ${formatCount(summary.n_selected)}:`,
    verdict.toUpperCase(),
    hasAnswers(summary) && formatPercent(accuracy),
    `· ${name}`,
    hasAnswers(summary) && `(${low}–${high}%)`,
    ownCost !== null && formatDollars(ownCost),
    partial && '· partial',
    n_errors > 0 && `· ${pluralize(n_errors, 'error')}`,
  ];
  return oneLine(words.filter(Boolean).join(' '));
}

/** A line for each scorer, with the questions that it failed. */
function formatFailures({ scores_by_scorer = {}, setup }: Summary): string {
  const lines = Object.entries(scores_by_scorer).map(([scorer, scores]) => {
    const ids = listFailures(Object.entries(scores), setup);
    return oneLine(`${scorer} failed ${ids.length > 0 ? `${ids.length}: ${formatList(ids, 20)}` : 'none'}`);
  });
  return lines.join('\n');
}

function fillVerdict(row: RunnerTask, summary: Summary, { run, fatal }: FinishedRun): void {
  const { verdict, reasons, baseline, setup, n_selected, n_available } = summary;
  const why = [...(fatal ? [fatal] : []), ...reasons].map(oneLine).join('\n');
  const error = { name: verdict === 'fail' ? 'GateFailed' : 'Inconclusive', message: why, stacks: [] };
  const failures = formatFailures(summary);
  const passes = toExitCode(summary) === 0;
  Object.assign(row, {
    name: nameVerdict(summary, run.isTrial),
    mode: 'run',
    result: passes ? { state: 'pass' } : { state: 'fail', errors: [error] },
    meta: layOutTable([
      ['verdict', [`${verdict}: ${why}`, ...(baseline ? formatComparison(baseline, 20) : [])].join('\n')],
      ...(failures ? [['scorers', failures] as [string, string]] : []),
      ...(hasAnswers(summary) ? listFigures(summary) : []),
      ['model', oneLine(nameModels(setup))],
      ['questions', `${formatCount(n_selected)} of ${formatCount(n_available)}`],
      ['results', shortPath(run.folder)],
    ]),
  });
}

type PageReporter = Reporter & { onTaskUpdate?(updates: unknown[], events: unknown[]): void };

/** The reporter that talks to the open pages. They learn of new names only when they are sent a module again. */
function findPages(vitest: Vitest): PageReporter | undefined {
  const reporters: PageReporter[] = Reflect.get(vitest, 'reporters') ?? [];
  return reporters.find(({ constructor: { name } }) => name === 'WebSocketReporter');
}

/** Fills in an eval's verdict rows, and returns each one's id with those of its cases. */
function fillVerdicts(suite: TestSuite, isClicked: boolean): [id: string, caseIds: string[]][] {
  const { finished } = (suite.meta() as SuiteMeta).proctorRun ?? {};
  // After a click on some cases, the rows keep the verdicts of the whole run.
  const summaries = finished?.run.isTrial && isClicked ? [] : (finished?.summaries ?? []);
  return [...suite.children.tests()].flatMap((row) => {
    const { proctorVerdict: name } = row.meta() as CaseMeta;
    if (name === undefined) return [];
    const summary = summaries.find((other) => other.name === name);
    if (finished && summary) fillVerdict(toTask(row), summary, finished);
    else toTask(row).meta = {};
    const part = [...suite.children.suites()].find((other) => other.name === name);
    return [[row.id, Array.from(part?.children.tests() ?? [], ({ id }) => id)]];
  });
}

/** Vitest forgets the tests that a rerun leaves out. This gives them back what `earlier`, the same task, showed. */
function restoreSkipped(task: RunnerTask, earlier: RunnerTask | undefined): void {
  if (task.type === 'test') {
    if (task.mode !== 'skip' || earlier?.type !== 'test' || earlier.fullName !== task.fullName) return;
    const { name, mode, result, meta } = earlier;
    Object.assign(task, { name, mode, result, meta });
    return;
  }
  for (const [index, child] of task.tasks.entries())
    restoreSkipped(child, earlier?.type === 'suite' ? earlier.tasks[index] : undefined);
  const states = task.tasks.map(({ result }) => result?.state);
  const state = (['fail', 'pass'] as const).find((wanted) => states.includes(wanted));
  if (state && !task.result?.errors)
    Object.assign(task, { mode: 'run', result: Object.assign(task.result ?? {}, { state }) });
}

/** Puts verdicts and statuses into the UI's list of tests. It must come after the reporter that judges the evals. */
export function createUiReporter(vitest: Vitest, { reportsResults, root, watching }: Context): Reporter {
  const casesByVerdict = new Map<string, string[]>();
  /** By file, its tasks as they were last shown. */
  const shown = new Map<string, RunnerTask>();
  /** By file, what stops its watches for newer runs. */
  const watches = new Map<string, (() => void)[]>();
  let clickedFiles: string[] = [];

  function markWhenOutdated(module: TestModule, suite: TestSuite): (() => void)[] {
    const { finished, name: owner } = (suite.meta() as SuiteMeta).proctorRun ?? {};
    if (!finished) return [];
    const stop = watchForNewerRun({ root, owner, run: finished.run }, (folder) => {
      vitest.logger.error(
        oneLine(`A newer run of ${owner} is in ${shortPath(folder)}. Start the UI again to see it.`),
      );
      for (const row of suite.children.tests()) toTask(row).name = `A newer run exists · ${toTask(row).name}`;
      findPages(vitest)?.onTestModuleCollected?.(module);
      // Outside a run, a page draws a row again only when it hears of an update to it, and then of a run's end.
      const tasks = [module, suite, ...suite.children.tests()].map(toTask);
      findPages(vitest)?.onTaskUpdate?.(
        tasks.map(({ id, result, meta }) => [id, result, meta]),
        [],
      );
      findPages(vitest)?.onTestRunEnd?.([module], [], 'passed');
    });
    return [stop];
  }

  return {
    onTestRunStart(specifications) {
      for (const { moduleId } of specifications) for (const stop of watches.get(moduleId) ?? []) stop();
      const clicked = specifications.filter(({ testIds }) => testIds);
      clickedFiles = clicked.map(({ moduleId }) => moduleId);
      // A verdict has nothing of its own to run, so its rerun is that of its cases.
      for (const specification of clicked)
        Object.assign(specification, {
          testIds: specification.testIds?.flatMap((id) => casesByVerdict.get(id) ?? id),
        });
    },

    onTestCaseResult(test) {
      const meta = test.meta() as CaseMeta;
      const result = test.result();
      if (result.state === 'skipped' && result.note && EVAL_SUFFIX.test(test.module.moduleId)) {
        toTask(test).name += ' · not asked';
        toTask(test).meta = layOutTable([['outcome', `This case was not asked: ${result.note}.`]]);
      }
      if (!meta.proctor) return;
      if (meta.proctor.status !== 'correct') toTask(test).name += ` · ${meta.proctor.status}`;
      if (meta.proctor.isTrial) toTask(test).name += ' · trial';
      // Reporters can still read it, but the UI no longer lists it as raw JSON.
      if (!reportsResults) Object.defineProperty(meta, 'proctor', { enumerable: false });
    },

    onTestModuleEnd(module) {
      if (!EVAL_SUFFIX.test(module.moduleId)) return;
      const { setupErrors, failures } = collectResults(module);
      const file = toTask(module);
      const isClicked = clickedFiles.includes(module.moduleId);
      for (const [id, caseIds] of [...module.children.allSuites()].flatMap((suite) =>
        fillVerdicts(suite, isClicked),
      ))
        casesByVerdict.set(id, caseIds);
      if (isClicked) restoreSkipped(file, shown.get(module.moduleId));
      shown.set(module.moduleId, file);

      // The UI's FAIL and PASS count files, so the file follows the verdicts, as the exit code does.
      const verdicts = [...module.children.allTests()].filter(({ id }) => casesByVerdict.has(id));
      const states = verdicts.map((row) => toTask(row).result?.state);
      if (
        file.result &&
        setupErrors.length + failures.length === 0 &&
        states.some((state) => state === 'pass' || state === 'fail')
      )
        file.result.state = states.includes('fail') ? 'fail' : 'pass';
      findPages(vitest)?.onTestModuleCollected?.(module);
    },

    // Vitest may send a page its last batch of updates after the hook above, which undoes what was restored there.
    onTestRunEnd(modules) {
      for (const module of modules.filter(({ moduleId }) => watching && EVAL_SUFFIX.test(moduleId))) {
        findPages(vitest)?.onTestModuleCollected?.(module);
        watches.set(
          module.moduleId,
          [...module.children.allSuites()].flatMap((suite) => markWhenOutdated(module, suite)),
        );
      }
    },
  };
}
