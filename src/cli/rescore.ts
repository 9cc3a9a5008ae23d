import { copyFileSync, existsSync, realpathSync, statSync } from 'node:fs';
import { basename, dirname, join, relative } from 'node:path';
import { BUILT_IN_TASKS } from '../benchmarks/built-in.ts';
import { type CaseResult, RESULTS_VERSION } from '../core/case-result.ts';
import type { SetupRecord } from '../core/setup.ts';
import { type BuiltTask, EXTRACTOR_VERSIONS, type Extraction, openTask, type Task } from '../core/task.ts';
import { recordScorers, withoutBuiltInVersions } from '../engine/setup-record.ts';
import { encodePrediction } from '../results/codec.ts';
import { computeAccuracy, computeMetrics, groupStatuses } from '../results/metrics.ts';
import { nameRun } from '../results/names.ts';
import { caseKey, readRuns, readTraces, type StoredRun } from '../results/read.ts';
import { rescoreCase } from '../results/rescore.ts';
import { encodeScores } from '../results/scorer-metrics.ts';
import { FILES } from '../results/store/layout.ts';
import { multipleChoice } from '../tasks/define-task.ts';
import { SetupError } from '../util/errors.ts';
import { ignoreInGit, writeJson, writeJsonLines } from '../util/files.ts';
import { hashJson } from '../util/hash.ts';
import { formatList, formatPercent, oneLine, pluralize } from '../util/text.ts';

interface Rescored {
  run: StoredRun;
  task: BuiltTask;
  rows: CaseResult[];
  /** Rows that keep their old score, for lack of text. */
  kept: CaseResult[];
}

function listIds(rows: CaseResult[]): string[] {
  return [...new Set(rows.map(({ id }) => id))];
}

/** Without a set-up, as in the reference's runs, the fields of the rows tell the task. */
function guessTask({ rows }: StoredRun): Task | undefined {
  if (rows.every(({ choices, status }) => choices.length > 0 || status === 'error'))
    return BUILT_IN_TASKS.gpqa();
  if (rows.some(({ domain }) => domain)) return undefined;
  return BUILT_IN_TASKS[rows.some(({ extras }) => 'problem' in extras) ? 'math' : 'hotpotqa']();
}

/** The built-in task with the run's scorers. A user's task is refused, even under a built-in name, as we lack its code. */
function findTask(run: StoredRun): BuiltTask {
  const setup = run.summary?.setup;
  const candidates = [
    ...Object.values(BUILT_IN_TASKS).map((build) => build()),
    multipleChoice({ name: 'any', data: [] }),
  ].map(openTask);
  const guessed = setup ? undefined : guessTask(run);
  const identify = (scorers: SetupRecord['scorers']): string =>
    hashJson(withoutBuiltInVersions(scorers) ?? null);
  const task = setup
    ? candidates.find(
        (candidate) =>
          (!candidate.unrecorded || setup.task === candidate.name) &&
          identify(recordScorers(candidate)) === identify(setup.scorers),
      )
    : guessed && openTask(guessed);
  if (task) return task;
  throw new SetupError(
    `${run.path} is a run of ${setup ? `the task ${oneLine(setup.task)}` : 'an unknown task'}, and rescore has only the built-in ones. Run its eval with EVAL_RESUME=1, which scores the stored replies again.`,
  );
}

async function rescoreRun(run: StoredRun, extraction: Extraction): Promise<Rescored> {
  if (run.rows.length === 0) {
    throw new SetupError(
      `${run.path} has a summary but not its predictions. Name the run's predictions file.`,
    );
  }
  if (run.rows.some((row) => row.redacted)) {
    throw new SetupError(
      `${run.path} is redacted, so it holds no replies to read. Rescore a run made without redact.`,
    );
  }
  const found = findTask(run);
  if (run.rows.some((row) => !row.expected && row.status !== 'error')) {
    throw new SetupError(
      `${run.path} has rows with no correct_letter or gold_answer. Name a file as a run wrote it.`,
    );
  }
  const task = found.configure?.({ extraction }) ?? found;
  const rows = new Map(run.rows.map((row) => [caseKey(row), row]));
  const traced = new Map<CaseResult, CaseResult | undefined>();
  for await (const trace of readTraces(run)) {
    const row = rows.get(caseKey(trace));
    if (row) traced.set(row, await rescoreCase(row, trace, task, extraction));
  }
  const fresh = await Promise.all(
    run.rows.map((row) => traced.get(row) ?? rescoreCase(row, undefined, task, extraction)),
  );
  if (fresh.every((row) => !row || row.status === 'error')) {
    throw new SetupError(
      `${run.path} holds too little text to rescore any question. That takes whole replies, or the run's ${FILES.traces} beside it.`,
    );
  }
  return {
    run,
    task,
    rows: run.rows.map((row, index) => fresh[index] ?? row),
    kept: run.rows.filter((_, index) => !fresh[index]),
  };
}

function write(folder: string, { run, task, rows, kept }: Rescored, extraction: Extraction): void {
  // The verdict, the comparison and this count all rested on the old reading.
  const {
    baseline: _,
    n_lenient_differs: __,
    setup,
    question_hashes,
    per_question,
    ...facts
  } = run.summary ?? {};
  writeJsonLines(join(folder, FILES.predictions), rows.map(encodePrediction));
  if (run.tracesPath) copyFileSync(run.tracesPath, join(folder, FILES.traces));
  writeJson(join(folder, FILES.summary), {
    ...facts,
    format_version: RESULTS_VERSION,
    verdict: 'ungated',
    reasons: [`Rescored with ${extraction} extraction. No gate was applied.`],
    partial: run.summary?.partial ?? run.partial,
    ...computeMetrics(rows),
    baseline: null,
    not_rescored: listIds(kept),
    setup: setup
      ? {
          ...setup,
          extraction,
          extractor_version: EXTRACTOR_VERSIONS[extraction],
          scorers: recordScorers(task),
        }
      : null,
    scores: Object.fromEntries(groupStatuses(rows)),
    scores_by_scorer: encodeScores(rows),
    per_question: per_question && Object.fromEntries(per_question),
    question_hashes: question_hashes && Object.fromEntries(question_hashes),
  });
}

function formatChanges({ run, rows, kept }: Rescored, extraction: Extraction): string[] {
  const [before, after] = [run.scores, groupStatuses(rows)].map((scores) => {
    const { accuracy, n_correct, n } = computeAccuracy(scores);
    return `${formatPercent(accuracy)} (${n_correct}/${n})`;
  });
  const changed = rows.filter((row, index) => row.answer !== run.rows[index]?.answer);
  const ids = (some: CaseResult[]): string => (some.length > 0 ? `: ${formatList(listIds(some))}` : '.');
  return [
    `${run.summary?.name?.includes('/') ? run.summary.name : nameRun(run)}: accuracy ${before} → ${after} with ${extraction} extraction${run.partial ? ', on a partial run' : ''}.`,
    `The ${rows[0]?.choices.length ? 'letter' : 'answer'} changed in ${pluralize(changed.length, 'row')}${ids(changed)}`,
    ...(kept.length > 0
      ? [`Too little text is stored for ${pluralize(kept.length, 'row')}, left as scored before${ids(kept)}`]
      : []),
  ];
}

/** Beside the run, and named after it. */
function chooseFolder(path: string, extraction: Extraction): string {
  const real = realpathSync(path);
  const standard = Object.values(FILES).includes(basename(real));
  const stem = statSync(real).isDirectory() ? real : real.replace(/\.jsonl?$/, '');
  return `${standard ? dirname(real) : stem}-${extraction}`;
}

/** Reads a run's stored replies again, into new files. It calls no model. */
export async function rescore(
  path: string,
  { extraction, outDir }: { extraction: Extraction; outDir?: string },
): Promise<number> {
  const runs = await readRuns(path);
  const target = outDir ?? chooseFolder(path, extraction);
  const targetFolder = (run: StoredRun): string =>
    runs.length > 1 ? join(target, relative(path, run.path)) : target;
  const taken = runs
    .flatMap((run) => Object.values(FILES).map((name) => join(targetFolder(run), name)))
    .find(existsSync);
  if (taken) throw new SetupError(`${taken} exists, and rescoring never overwrites. Name another --out-dir.`);

  const results: Rescored[] = [];
  for (const run of runs) results.push(await rescoreRun(run, extraction));
  ignoreInGit(target);
  for (const result of results) {
    write(targetFolder(result.run), result, extraction);
    console.log(formatChanges(result, extraction).map(oneLine).join('\n  '));
  }
  console.log(`Wrote ${target}`);
  return 0;
}
