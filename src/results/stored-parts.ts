import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import type { CaseResult, Trace } from '../core/case-result.ts';
import { parseJson } from '../util/files.ts';
import { completeComparison } from './codec.ts';
import { caseKey, matchesRows, readRuns, readTraces } from './read.ts';
import { FILES, type Layout, resultPaths } from './store/layout.ts';
import type { Summary } from './summary.ts';

/** It is not checked, since it is only shown. Undefined until the run has written it. */
export function readPartSummary(layout: Layout, name: string): Partial<Summary> | undefined {
  const path = join(resultPaths(layout, name).folder, FILES.summary);
  if (!existsSync(path)) return undefined;
  const stored = Object(parseJson(readFileSync(path, 'utf8')));
  return { ...stored, baseline: completeComparison(stored.baseline) };
}

/** The `wanted` cases of one part, by `caseKey`. There are none when its files are missing, as after a kill. */
export async function readStoredCases(
  layout: Layout,
  name: string,
  wanted: Set<string>,
): Promise<Map<string, { result: CaseResult; trace: Trace | undefined }>> {
  if (wanted.size === 0 || !readPartSummary(layout, name)?.n) return new Map();
  const { folder, predictions } = resultPaths(layout, name);
  const [run] = await readRuns(folder);
  const isElsewhere = run.rows.length === 0 && predictions && existsSync(predictions);
  const { rows } = isElsewhere ? (await readRuns(predictions))[0] : run;
  if (!run.summary || !matchesRows(run.summary, rows)) return new Map();
  const traces = new Map<string, Trace>();
  for await (const trace of readTraces(run))
    if (wanted.has(caseKey(trace))) traces.set(caseKey(trace), trace);
  const kept = rows.filter((row) => wanted.has(caseKey(row)));
  return new Map(kept.map((result) => [caseKey(result), { result, trace: traces.get(caseKey(result)) }]));
}
