import { existsSync, readdirSync, readFileSync, statSync } from 'node:fs';
import { basename, dirname, join, relative, sep } from 'node:path';
import { type CaseResult, type Trace, totalUsage } from '../core/case-result.ts';
import { errorMessage, SetupError } from '../util/errors.ts';
import { parseJson, readLines } from '../util/files.ts';
import { generateId } from '../util/hash.ts';
import { oneLine } from '../util/text.ts';
import { isBaselineText, parseBaseline } from './baseline-file.ts';
import { parsePrediction, parseSummary, parseTrace, type StoredSummary } from './codec.ts';
import { groupStatuses, type StatusesById } from './metrics.ts';
import { BASELINE, FILES, PREVIOUS } from './store/layout.ts';
import { readManifest } from './store/manifest.ts';

/** One topology's results, as far as its files tell them. */
export interface StoredRun {
  /** The folder or file that it was read from. */
  path: string;
  scores: StatusesById;
  /** Empty when there is only a summary. */
  rows: CaseResult[];
  summary: StoredSummary | undefined;
  tracesPath: string | undefined;
  /** It is unfinished, or one shard. */
  partial: boolean;
}

/** Well above 20,000 questions with ten repeats, and well below the longest string. */
const MAX_SUMMARY_BYTES = 100e6;
/** 20,000 questions with 100 KB replies. */
const MAX_PREDICTIONS_BYTES = 2e9;

export function caseKey({ id, repeat }: { id: string; repeat: number }): string {
  return `${repeat} ${id}`;
}

async function* readRecords(
  path: string,
  maxLength?: number,
): AsyncGenerator<[value: unknown, where: string]> {
  let number = 0;
  for await (const line of readLines(path, maxLength)) {
    number++;
    // Trimming takes a byte order mark too.
    const text = line.toString().trim();
    if (text) yield [parseJson(text), `Line ${number} of ${path}`];
  }
}

async function readPredictions(path: string): Promise<CaseResult[]> {
  const rows = new Map<string, CaseResult>();
  for await (const [value, where] of readRecords(path, MAX_SUMMARY_BYTES)) {
    const row = parsePrediction(value, where);
    if (rows.has(caseKey(row))) {
      throw new SetupError(
        `${where} repeats the id ${oneLine(row.id)}. Keep one line for each question and repeat.`,
      );
    }
    rows.set(caseKey(row), row);
  }
  return [...rows.values()];
}

function readSummary(path: string): StoredSummary {
  if (statSync(path).size > MAX_SUMMARY_BYTES) {
    throw new SetupError(
      `${path} is too large for a summary (over 100 MB), and its first line is no prediction.`,
    );
  }
  const text = readFileSync(path, 'utf8');
  return isBaselineText(text) ? parseBaseline(text, path) : parseSummary(parseJson(text.trim()), path);
}

/** Files may have any name, so the first line decides. */
async function holdsPredictions(path: string): Promise<boolean> {
  for await (const [value] of readRecords(path, MAX_SUMMARY_BYTES))
    return value instanceof Object && !Array.isArray(value) && ('id' in value || !('scores' in value));
  return true;
}

/** Whether the summary is of these rows. Files that share a folder may still come from different runs. */
export function matchesRows(summary: StoredSummary, rows: CaseResult[]): boolean {
  return (
    summary.n === rows.length &&
    summary.total_tokens === totalUsage(rows).total_tokens &&
    rows.every(({ id, repeat, status }) => summary.scores.get(id)?.[repeat] === status)
  );
}

/** A file beside the named one only adds detail, so it may be missing or be of something else. */
async function readIfValid<T>(path: string, read: (path: string) => T | Promise<T>): Promise<T | undefined> {
  try {
    return await read(path);
  } catch {
    return undefined;
  }
}

async function readFile(file: string, path: string, detail: boolean): Promise<StoredRun> {
  if (statSync(file).size > MAX_PREDICTIONS_BYTES) {
    throw new SetupError(`${file} is over the limit of 2 GB. Name the run's ${FILES.summary} instead.`);
  }
  const beside = (name: string): string => join(dirname(file), name);
  let rows: CaseResult[] = [];
  let summary: StoredSummary | undefined;
  let ownsFolder: boolean;
  if (await holdsPredictions(file)) {
    rows = await readPredictions(file);
    const found = await readIfValid(beside(FILES.summary), readSummary);
    summary = found && matchesRows(found, rows) ? found : undefined;
    ownsFolder = summary !== undefined || (!found && basename(file) === FILES.predictions);
  } else {
    summary = readSummary(file);
    const found = detail ? await readIfValid(beside(FILES.predictions), readPredictions) : undefined;
    rows = found && matchesRows(summary, found) ? found : [];
    ownsFolder = rows.length > 0 || (!found && basename(file) === FILES.summary);
  }
  const scores = summary && rows.length === 0 ? summary.scores : groupStatuses(rows);
  const partial = Boolean(summary?.partial || summary?.shard) || rows.some((row) => row.partial);
  if (scores.size === 0)
    throw new SetupError(`${file} holds no results. Name a run that answered some questions.`);
  const tracesPath = ownsFolder && existsSync(beside(FILES.traces)) ? beside(FILES.traces) : undefined;
  return { path, scores, rows, summary, tracesPath, partial };
}

export function findResultFile(folder: string): string | undefined {
  return [FILES.summary, FILES.predictions, BASELINE].map((name) => join(folder, name)).find(existsSync);
}

/** The folders at or below `folder` that hold results. A model's may have one for each topology below it. */
export function findRunFolders(folder: string, depth = 2): string[] {
  if (findResultFile(folder)) return [folder];
  if (depth === 0) return [];
  return (
    readdirSync(folder, { withFileTypes: true })
      .filter((entry) => entry.isDirectory() && entry.name !== PREVIOUS)
      .map(({ name }) => name)
      // `compare` sets the others against the first.
      .sort((a, b) => Number(b === 'single') - Number(a === 'single') || (a < b ? -1 : 1))
      .flatMap((name) => findRunFolders(join(folder, name), depth - 1))
  );
}

/** A folder with a subfolder for each topology or model gives several runs. Without `detail`, a summary is read alone. */
export async function readRuns(path: string, { detail = true } = {}): Promise<[StoredRun, ...StoredRun[]]> {
  try {
    if (!statSync(path).isDirectory()) return [await readFile(path, path, detail)];
    const runs: StoredRun[] = [];
    for (const folder of findRunFolders(path))
      runs.push(await readFile(findResultFile(folder) as string, folder, detail));
    if (new Set(runs.map(({ summary }) => summary?.model_name)).size > 1) {
      // Models keep the order in which they were listed.
      const listed = readManifest(path)?.topologies.map((part) => part.split('/')[0]) ?? [];
      const place = (run: StoredRun): number => listed.indexOf(relative(path, run.path).split(sep)[0]);
      runs.sort((a, b) => place(a) - place(b));
    }
    const [first, ...rest] = runs;
    if (first) return [first, ...rest];
    throw new SetupError(
      `${path} holds no ${FILES.summary} or ${FILES.predictions}. Name a finished run's folder, or its predictions file. If the run was interrupted, its command resumes it.`,
    );
  } catch (error) {
    const { code } = error as NodeJS.ErrnoException;
    if (!code || error instanceof SetupError) throw error;
    const cause = code === 'ENOENT' ? 'it does not exist' : errorMessage(error);
    throw new SetupError(
      `Cannot read ${path}: ${cause}. Name a run folder, a ${FILES.summary} or a predictions file.`,
      'INVALID_RESULTS',
      error,
    );
  }
}

/** Gives our ids to the reference's questions that hold CRLF, for which it makes others, so that the runs pair. */
export function withOurIds<T extends Pick<StoredRun, 'rows' | 'scores'>>(run: T): T {
  const differs = ({ id, question }: CaseResult): boolean =>
    question.includes('\r') && id === generateId(question.trim());
  if (!run.rows.some(differs)) return run;
  const rows = run.rows.map((row) =>
    differs(row) ? { ...row, id: generateId(row.question.replace(/\r+\n?/g, '\n').trim()) } : row,
  );
  return { ...run, rows, scores: groupStatuses(rows) };
}

/** One at a time, since traces are the bulk of a run. */
export async function* readTraces({ tracesPath }: StoredRun): AsyncGenerator<Trace> {
  if (!tracesPath) return;
  let torn: string | undefined;
  for await (const [value, where] of readRecords(tracesPath)) {
    // A copy that was cut short tears only the last line, whose case then shows what its prediction keeps.
    if (torn) parseTrace(undefined, torn);
    if (value === undefined) torn = where;
    else yield parseTrace(value, where);
  }
}

/** False for a narrowed or unfinished run, which leaves out questions that its data may still have. */
export function coversData({ partial, summary }: StoredRun): boolean {
  return !partial && (summary?.n_selected ?? 0) >= (summary?.n_available ?? 0);
}
