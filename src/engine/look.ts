import type { CaseResult } from '../core/case-result.ts';
import type { Notify } from '../core/chat.ts';
import { namePart } from '../results/parts.ts';
import { redactResult, redactTrace } from '../results/redact.ts';
import { readManifest } from '../results/store/manifest.ts';
import type { RunFolder } from '../results/store/run-folder.ts';
import { findShownRun, placeAt } from '../results/store/watch.ts';
import { readStoredPart } from '../results/stored-parts.ts';
import type { Summary } from '../results/summary.ts';
import { shortPath } from '../util/paths.ts';
import { countSelected, toCaseKey } from './cases.ts';
import { describeFinishedRun, summarizeParts } from './finish.ts';
import type { EvalCase, EvalPlan } from './plan.ts';
import type { EvalRun, StoredCase } from './run.ts';
import { describeRunRequest } from './run-request.ts';
import { deferToFiles, readShownSummaries } from './shown-summaries.ts';

/** The summary as it was written. The first release's lacks fields, so it gives only what its rows cannot tell. */
function restoreSummary(computed: Summary, stored: Partial<Summary> = computed): Summary {
  const { verdict, reasons, partial, stopped_early, total_s } = { ...computed, ...stored };
  const kept = stored.name ? stored : { verdict, reasons, partial, stopped_early, total_s };
  return { ...computed, ...kept };
}

/**
 * What watch mode opens with: the run of this set-up, from its files. It calls no model, runs none of the user's code,
 * and neither writes nor locks. Undefined when there is no run to show, or the command asks for a paid one.
 */
export async function lookAtRun(
  plan: EvalPlan,
  shared: boolean,
  notify: Notify,
): Promise<EvalRun | undefined> {
  const { command, header, settings, cases } = plan;
  if (!command.watching || command.onScreen?.[header.name] || settings.options.resume) return undefined;
  const request = describeRunRequest(plan, shared);
  const folder = findShownRun(request);
  const manifest = folder && readManifest(folder);
  if (!manifest) return undefined;
  const { out, outDir, topologies, selection } = placeAt(request, folder);
  const state = selection.length < manifest.selection.length ? 'excerpt' : 'shown';
  const run: RunFolder = { folder, out, topologies, state, id: manifest.id, journal: '', named: !outDir };

  countSelected(plan);
  const found = new Map<EvalCase, StoredCase>();
  const summaries = readShownSummaries(plan, run);
  for (const part of header.parts.filter(({ selected }) => selected > 0)) {
    const stored = await readStoredPart(run, namePart(part));
    if (!stored) continue;
    const own = cases.filter((item) => item.part === part);
    const traces = await stored.readTraces(new Set(own.map(toCaseKey)));
    for (const item of own) {
      const [result, trace] = [stored.rows.get(toCaseKey(item)), traces.get(toCaseKey(item))];
      if (!result) continue;
      const shown = settings.options.redact
        ? { result: redactResult(result), trace: trace && redactTrace(trace) }
        : { result, trace };
      found.set(item, { ...shown, bytes: { row: 0, trace: 0 }, readBack: true });
    }
  }
  if (summaries.size > 0)
    notify(
      `Showing the run in ${shortPath(folder)} from its files, at no cost. A rerun asks what failed or has changed.`,
    );

  const listRows = (name: string): CaseResult[] =>
    [...found].filter(([{ part }]) => namePart(part) === name).map(([, { result }]) => result);
  return {
    runCase: async (item) => found.get(item),
    async finish() {
      const computed = summarizeParts(plan, run, listRows);
      const shown = computed.map((summary) =>
        restoreSummary(summary, state === 'shown' ? summaries.get(summary.name) : undefined),
      );
      const finished = describeFinishedRun(
        plan,
        run,
        shown,
        computed.flatMap(({ name }) => listRows(name)),
      );
      if (summaries.size > 0) return deferToFiles(finished, summaries);
      return {
        ...finished,
        fatal: `The run in ${shortPath(folder)} has no results to show: it was cut short, or is still going. A rerun resumes it.`,
      };
    },
  };
}
