import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import type { CaseResult, Trace } from '../core/case-result.ts';
import { parseJson } from '../util/files.ts';
import { completeComparison } from './codec.ts';
import { caseKey, matchesRows, readRuns, readTraces } from './read.ts';
import { FILES, type Layout, resultPaths } from './store/layout.ts';
import type { Summary } from './summary.ts';

/** One part of a run, as its files have it. The maps are by `caseKey`. */
export interface StoredPart {
  summary: Partial<Summary>;
  rows: Map<string, CaseResult>;
  /** Only the wanted ones, since traces are the bulk of a run. */
  readTraces(wanted: Set<string>): Promise<Map<string, Trace>>;
}

/** It is not checked, since it is only shown. Undefined until the run has written it. */
export function readPartSummary(layout: Layout, name: string): Partial<Summary> | undefined {
  const path = join(resultPaths(layout, name).folder, FILES.summary);
  if (!existsSync(path)) return undefined;
  const stored = Object(parseJson(readFileSync(path, 'utf8')));
  return { ...stored, baseline: completeComparison(stored.baseline) };
}

/** Undefined when the part's files are missing, as after a kill. */
export async function readStoredPart(layout: Layout, name: string): Promise<StoredPart | undefined> {
  const summary = readPartSummary(layout, name);
  if (!summary) return undefined;
  if (summary.n === 0) return { summary, rows: new Map(), readTraces: async () => new Map() };
  const { folder, predictions } = resultPaths(layout, name);
  const [run] = await readRuns(folder);
  const isElsewhere = run.rows.length === 0 && predictions && existsSync(predictions);
  const { rows } = isElsewhere ? (await readRuns(predictions))[0] : run;
  if (!run.summary || !matchesRows(run.summary, rows)) return undefined;
  return {
    summary,
    rows: new Map(rows.map((row) => [caseKey(row), row])),
    async readTraces(wanted) {
      const traces = new Map<string, Trace>();
      for await (const trace of readTraces(run))
        if (wanted.has(caseKey(trace))) traces.set(caseKey(trace), trace);
      return traces;
    },
  };
}
