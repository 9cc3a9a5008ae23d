import type { RunnerTask } from 'vitest';
import type { Reporter, TestCase, TestModule, Vitest } from 'vitest/node';
import type { FinishedRun } from '../src/engine/finish.ts';
import { formatDollars } from '../src/results/format-numbers.ts';
import { toExitCode } from '../src/results/gate.ts';
import type { Summary } from '../src/results/summary.ts';
import { shortPath } from '../src/util/paths.ts';
import { formatPercent, oneLine, pluralize } from '../src/util/text.ts';
import { type CaseMeta, type Context, EVAL_SUFFIX, type SuiteMeta } from '../src/vitest/worker-protocol.ts';
import { collectResults } from './collect-results.ts';
import { formatComparison } from './comparison.ts';
import { listFigures } from './figures.ts';
import { hasAnswers, nameModels } from './labels.ts';
import { layOutTable } from './ui-table.ts';

// Vitest has no API for a summary in its UI, so this edits the tasks that the UI draws. Browser tests cover it.

/** The object that Vitest keeps behind a reported test or module, and sends to the UI. */
function toTask(entity: TestCase | TestModule): RunnerTask {
  return Reflect.get(entity, 'task');
}

/** As in `PASS 75.0% (30–95%) $0.02 · single`. The list of tests has room for about 50 characters. */
function nameVerdict(summary: Summary): string {
  const { verdict, accuracy, accuracy_ci95, cost_usd, name, n_errors, partial } = summary;
  const [low, high] = accuracy_ci95.map((end) => Math.round(end * 100));
  const words = [
    verdict.toUpperCase(),
    hasAnswers(summary) && `${formatPercent(accuracy)} (${low}–${high}%)`,
    cost_usd !== null && formatDollars(cost_usd),
  ];
  const notes = [name, partial && 'partial', n_errors > 0 && pluralize(n_errors, 'error')];
  return oneLine([words.filter(Boolean).join(' '), ...notes].filter(Boolean).join(' · '));
}

function fillVerdict(row: RunnerTask, summary: Summary, { run, fatal }: FinishedRun): void {
  const { verdict, reasons, baseline, setup, n_selected, n_available } = summary;
  const why = [...(fatal ? [fatal] : []), ...reasons].map(oneLine).join('\n');
  const error = { name: verdict === 'fail' ? 'GateFailed' : 'Inconclusive', message: why, stacks: [] };
  const passes = toExitCode(summary) === 0;
  Object.assign(row, {
    name: nameVerdict(summary),
    mode: 'run',
    result: passes ? { state: 'pass' } : { state: 'fail', errors: [error] },
    meta: layOutTable([
      ['verdict', [`${verdict}: ${why}`, ...(baseline ? formatComparison(baseline, 20) : [])].join('\n')],
      ...(hasAnswers(summary) ? listFigures(summary) : []),
      ['model', oneLine(nameModels(setup))],
      ['questions', `${n_selected} of ${n_available}`],
      ['results', shortPath(run.folder)],
    ]),
  });
}

/** A page that is open learns of new names only when it is sent the module again. */
function resend(vitest: Vitest, module: TestModule): void {
  const reporters: Reporter[] = Reflect.get(vitest, 'reporters') ?? [];
  reporters
    .find(({ constructor: { name } }) => name === 'WebSocketReporter')
    ?.onTestModuleCollected?.(module);
}

/** Puts verdicts and statuses into the UI's list of tests. It must come after the reporter that judges the evals. */
export function createUiReporter(vitest: Vitest, { reportsResults }: Context): Reporter {
  const verdictIds = new Set<string>();
  const shownByFolder = new Map<string, Summary[]>();

  /** A rerun that leaves the files alone, and is of some cases or has no gate, says nothing new of the whole run. */
  function chooseSummaries({ run, written, summaries }: FinishedRun): Summary[] {
    const isUngated = summaries.every(({ verdict }) => verdict === 'ungated');
    const keepsShown = !written && (run.state === 'excerpt' || isUngated);
    const shown = (keepsShown && shownByFolder.get(run.folder)) || summaries;
    shownByFolder.set(run.folder, shown);
    return shown;
  }

  return {
    // A verdict has nothing of its own to run, so its rerun is that of the file.
    onTestRunStart(specifications) {
      for (const specification of specifications) {
        if (specification.testIds?.every((id) => verdictIds.has(id)))
          Object.assign(specification, { testIds: undefined });
      }
    },

    onTestCaseResult(test) {
      const meta = test.meta() as CaseMeta;
      if (!meta.proctor) return;
      if (meta.proctor.status !== 'correct') toTask(test).name += ` · ${meta.proctor.status}`;
      // Reporters can still read it, but the UI no longer lists it as raw JSON.
      if (!reportsResults) Object.defineProperty(meta, 'proctor', { enumerable: false });
    },

    onTestModuleEnd(module) {
      if (!EVAL_SUFFIX.test(module.moduleId)) return;
      const { setupErrors, failures } = collectResults(module);
      const shown: Summary[] = [];
      for (const suite of module.children.allSuites()) {
        const { finished } = (suite.meta() as SuiteMeta).proctorRun ?? {};
        const summaries = finished ? chooseSummaries(finished) : [];
        shown.push(...summaries);
        for (const row of suite.children.tests()) {
          const { proctorVerdict } = row.meta() as CaseMeta;
          if (proctorVerdict === undefined) continue;
          verdictIds.add(row.id);
          const summary = summaries.find(({ name }) => name === proctorVerdict);
          if (finished && summary) fillVerdict(toTask(row), summary, finished);
          else toTask(row).meta = {};
        }
      }
      // The UI's FAIL and PASS count files, so the file follows the verdicts, as the exit code does.
      const { result } = toTask(module);
      if (result && shown.length > 0 && setupErrors.length + failures.length === 0)
        result.state = toExitCode(...shown) === 0 ? 'pass' : 'fail';
      resend(vitest, module);
    },
  };
}
