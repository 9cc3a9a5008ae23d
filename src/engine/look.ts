import type { CaseResult } from '../core/case-result.ts';
import type { Notify } from '../core/chat.ts';
import { namePart } from '../results/parts.ts';
import { redactCase } from '../results/redact.ts';
import { readManifest } from '../results/store/manifest.ts';
import type { RunFolder } from '../results/store/run-folder.ts';
import { findShownRun, placeAt } from '../results/store/watch.ts';
import { readStoredPart } from '../results/stored-parts.ts';
import type { Summary } from '../results/summary.ts';
import { shortPath } from '../util/paths.ts';
import { readBaselines } from './baselines.ts';
import { countSelected, toCaseKey } from './cases.ts';
import { describeFinishedRun, summarizeParts } from './finish.ts';
import type { EvalCase, EvalPlan } from './plan.ts';
import type { EvalRun, StoredCase } from './run.ts';
import { describeRunRequest } from './run-request.ts';
import { adoptTerms, keepOwnBaseline } from './run-terms.ts';
import { deferToFiles, readShownSummaries } from './shown-summaries.ts';

/** The summary as it was written. The first release's lacks fields, so it gives only what its rows cannot tell. */
function restoreSummary(computed: Summary, stored: Partial<Summary> = computed): Summary {
  const { verdict, reasons, partial, stopped_early, total_s } = { ...computed, ...stored };
  const kept = stored.name ? stored : { verdict, reasons, partial, stopped_early, total_s };
  return { ...computed, ...kept };
}

async function readCases(
  { header, cases, settings }: EvalPlan,
  run: RunFolder,
): Promise<Map<EvalCase, StoredCase>> {
  const found = new Map<EvalCase, StoredCase>();
  for (const part of header.parts) {
    const own = cases.filter((item) => item.part === part);
    const stored = own.length > 0 && (await readStoredPart(run, namePart(part)));
    if (!stored) continue;
    const traces = await stored.readTraces(new Set(own.map(toCaseKey)));
    for (const item of own) {
      const [result, trace] = [stored.rows.get(toCaseKey(item)), traces.get(toCaseKey(item))];
      if (!result) continue;
      const shown = settings.options.redact ? redactCase(result, trace) : { result, trace };
      found.set(item, { ...shown, bytes: { row: 0, trace: 0 }, readBack: true });
    }
  }
  return found;
}

/** Shows no case, and says why. */
function waitForRerun(plan: EvalPlan, run: RunFolder, fatal: string): EvalRun {
  const summaries = summarizeParts(plan, run, () => []).map(
    (summary): Summary => ({ ...summary, verdict: 'inconclusive', reasons: [] }),
  );
  return {
    runCase: async () => undefined,
    finish: async () => ({ ...describeFinishedRun(plan, run, summaries, []), fatal }),
  };
}

/**
 * What watch mode opens with: the run of this set-up, from its files. It calls no model, runs no agent, and neither
 * writes nor locks. Undefined when there is no run to show, or the command asks for a paid one.
 */
export async function lookAtRun(
  plan: EvalPlan,
  shared: boolean,
  notify: Notify,
): Promise<EvalRun | undefined> {
  const { command, header, settings } = plan;
  if (!command.watching || command.onScreen?.[header.name] || settings.options.resume) return undefined;
  const request = describeRunRequest(plan, shared);
  const own = findShownRun(request);
  const folder = own ?? findShownRun({ ...request, owner: undefined });
  const manifest = folder && readManifest(folder);
  if (!manifest) return undefined;
  const { out, outDir, topologies, selection } = placeAt(request, folder);
  const state = selection.length < manifest.selection.length ? 'excerpt' : 'shown';
  const run: RunFolder = { folder, out, topologies, state, id: manifest.id, journal: '', named: !outDir };
  const place = `The run in ${shortPath(folder)}`;
  countSelected(plan);
  if (!own)
    return waitForRerun(
      plan,
      run,
      `${place} has this set-up, but is of the eval ${manifest.owner ?? manifest.eval_name}, whose code may differ. Read it with proctor report. A rerun pays for a new one.`,
    );

  adoptTerms(settings, folder);
  keepOwnBaseline(settings, folder);
  // A baseline that cannot be read counts as a changed one. Only a rerun has to refuse it.
  plan.baselines = await readBaselines(settings, command, header, () => {}).catch(() => new Map());
  const stored = readShownSummaries(plan, run);
  if (stored.size === 0)
    return waitForRerun(
      plan,
      run,
      `${place} has no results to show: it was cut short, or is still going. A rerun resumes it.`,
    );

  const found = await readCases(plan, run);
  const listRows = (name: string): CaseResult[] =>
    [...found].filter(([{ part }]) => namePart(part) === name).map(([, { result }]) => result);
  notify(
    `Showing the run in ${shortPath(folder)} from its files, at no cost. A rerun asks what failed or has changed.`,
  );
  return {
    runCase: async (item) => found.get(item),
    async finish() {
      const summaries = summarizeParts(plan, run, listRows).map((summary) =>
        restoreSummary(summary, state === 'shown' ? stored.get(summary.name) : undefined),
      );
      const finished = describeFinishedRun(
        plan,
        run,
        summaries,
        summaries.flatMap(({ name }) => listRows(name)),
      );
      return state === 'shown' ? finished : deferToFiles(finished, stored);
    },
  };
}
