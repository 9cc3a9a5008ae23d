import { copyFileSync, existsSync, realpathSync, statSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { SetupError } from '../core/errors.ts';
import { ignoreInGit, writeJson, writeJsonLines } from '../core/files.ts';
import { type Prediction, RESULTS_VERSION } from '../core/record.ts';
import { EXTRACTOR_VERSIONS, type Extraction } from '../core/task.ts';
import { counted, listed, oneLine, percent } from '../core/text.ts';
import { accuracyOf, figuresOf, scoresOf } from '../results/figures.ts';
import { nameOf } from '../results/names.ts';
import { keyOf, type Run, readRuns, tracesOf } from '../results/read.ts';
import { reread, type Scored } from '../results/reread.ts';
import { FILES } from '../results/write.ts';
import { gpqa } from '../tasks/gpqa/index.ts';

interface Rescored {
  run: Run;
  rows: Prediction[];
  /** Rows that keep their old score, for lack of text. */
  kept: Prediction[];
}

function idsOf(rows: Prediction[]): string[] {
  return [...new Set(rows.map(({ id }) => id))];
}

async function rescoreRun(run: Run, extraction: Extraction): Promise<Rescored> {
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
  if (run.rows.some((row) => !row.correct_letter && row.status !== 'error')) {
    throw new SetupError(`${run.path} has rows with no correct_letter. Name a file as a run wrote it.`);
  }
  const traces = new Map<string, Scored>();
  for await (const { rule, scored, cut, ...trace } of tracesOf(run))
    traces.set(keyOf(trace), { rule, scored, cut });

  const task = gpqa();
  const fresh = run.rows.map((row) => reread(row, traces.get(keyOf(row)), task, extraction));
  if (fresh.every((row) => !row || row.status === 'error')) {
    throw new SetupError(
      `${run.path} holds too little text to rescore any question. That takes whole replies, or the run's ${FILES.traces} beside it.`,
    );
  }
  return {
    run,
    rows: run.rows.map((row, index) => fresh[index] ?? row),
    kept: run.rows.filter((_, index) => !fresh[index]),
  };
}

function write(folder: string, { run, rows, kept }: Rescored, extraction: Extraction): void {
  // The verdict, the comparison and this count all rested on the old reading.
  const { baseline: _, n_lenient_differs: __, setup, question_hashes, ...facts } = run.summary ?? {};
  writeJsonLines(join(folder, FILES.predictions), rows);
  if (run.tracesPath) copyFileSync(run.tracesPath, join(folder, FILES.traces));
  writeJson(join(folder, FILES.summary), {
    ...facts,
    format_version: RESULTS_VERSION,
    verdict: 'ungated',
    reasons: [`Rescored with ${extraction} extraction. No gate was applied.`],
    partial: run.summary?.partial ?? run.partial,
    ...figuresOf(rows),
    baseline: null,
    not_rescored: idsOf(kept),
    setup: setup ? { ...setup, extraction, extractor_version: EXTRACTOR_VERSIONS[extraction] } : null,
    scores: Object.fromEntries(scoresOf(rows)),
    question_hashes: question_hashes && Object.fromEntries(question_hashes),
  });
}

function linesAbout({ run, rows, kept }: Rescored, extraction: Extraction): string[] {
  const [before, after] = [run.scores, scoresOf(rows)].map((scores) => {
    const { accuracy, n_correct, n } = accuracyOf(scores);
    return `${percent(accuracy)} (${n_correct}/${n})`;
  });
  const changed = rows.filter((row, index) => row.predicted_letter !== run.rows[index]?.predicted_letter);
  const ids = (some: Prediction[]): string => (some.length > 0 ? `: ${listed(idsOf(some))}` : '.');
  return [
    `${nameOf(run)}: accuracy ${before} → ${after} with ${extraction} extraction${run.partial ? ', on a partial run' : ''}.`,
    `The letter changed in ${counted(changed.length, 'row')}${ids(changed)}`,
    ...(kept.length > 0
      ? [`Too little text is stored for ${counted(kept.length, 'row')}, left as scored before${ids(kept)}`]
      : []),
  ];
}

/** Beside the run, and named after it. */
function defaultFolder(path: string, extraction: Extraction): string {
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
  const target = outDir ?? defaultFolder(path, extraction);
  const folderOf = (run: Run): string => (runs.length > 1 ? join(target, nameOf(run)) : target);
  const taken = runs
    .flatMap((run) => Object.values(FILES).map((name) => join(folderOf(run), name)))
    .find(existsSync);
  if (taken) throw new SetupError(`${taken} exists, and rescoring never overwrites. Name another --out-dir.`);

  const results: Rescored[] = [];
  for (const run of runs) results.push(await rescoreRun(run, extraction));
  ignoreInGit(target);
  for (const result of results) {
    write(folderOf(result.run), result, extraction);
    console.log(linesAbout(result, extraction).map(oneLine).join('\n  '));
  }
  console.log(`Wrote ${target}`);
  return 0;
}
