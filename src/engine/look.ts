import type { CaseResult } from '../core/case-result.ts';
import type { Notify } from '../core/chat.ts';
import { namePart } from '../results/parts.ts';
import { caseKey } from '../results/read.ts';
import { redactCase } from '../results/redact.ts';
import { listSetupChanges } from '../results/setup-changes.ts';
import { type EarlierRun, isSameSetup, listCases, listRuns, type NewRun } from '../results/store/history.ts';
import type { RunFolder } from '../results/store/run-folder.ts';
import { readPartSummary, readStoredCases } from '../results/stored-parts.ts';
import type { Summary } from '../results/summary.ts';
import { hashJson } from '../util/hash.ts';
import { shortPath } from '../util/paths.ts';
import { countSelected, hashCase } from './cases.ts';
import { summarizeParts, toFinishedRun } from './finish.ts';
import type { EvalCase, EvalPlan } from './plan.ts';
import type { EvalRun, StoredCase } from './run.ts';
import { createRunRequest } from './run-request.ts';
import { chooseTerms, readBaselines, recordTerms } from './terms.ts';

// What watch mode opens with. It calls no model, runs no agent, and neither writes nor locks.

/** Of the runs with this set-up that have results, the newest of those that hold the most of the wanted cases. */
function chooseRun(runs: EarlierRun[], next: NewRun): EarlierRun | undefined {
  const wanted = new Set(listCases(next, next));
  return runs
    .filter((run) => run.trial === undefined && isSameSetup(run, next))
    .filter((run) => run.topologies.some((name) => readPartSummary({ ...run, out: undefined }, name)))
    .map((run) => ({ run, overlap: listCases(run, next).filter((item) => wanted.has(item)).length }))
    .sort((a, b) => b.overlap - a.overlap)[0]?.run;
}

/** The stored case for each of the plan's, unless its question has been edited since. */
async function readCases(
  plan: EvalPlan,
  run: RunFolder,
  redact: boolean,
): Promise<Map<EvalCase, StoredCase>> {
  const found = new Map<EvalCase, StoredCase>();
  const toKey = ({ question: { id }, repeat }: EvalCase): string => caseKey({ id, repeat });
  for (const part of plan.header.parts) {
    const own = plan.cases.filter((item) => item.part === part);
    const stored = await readStoredCases(run, namePart(part), new Set(own.map(toKey)));
    for (const item of own) {
      const { result, trace } = stored.get(toKey(item)) ?? {};
      if (!result || (result.questionHash ?? hashCase(item)) !== hashCase(item)) continue;
      const shown = redact ? redactCase(result, trace) : { result, trace };
      found.set(item, { ...shown, bytes: { row: 0, trace: 0 }, origin: 'files' });
    }
  }
  return found;
}

/** What has changed that leaves the set-up's identity as it was, and yet may change the verdict. */
function findChange(
  { cases, leftOut }: EvalPlan,
  now: Summary,
  stored: Partial<Summary>,
): string | undefined {
  const own = [...cases, ...leftOut].filter(
    ({ part, repeat }) => namePart(part) === now.name && repeat === 0,
  );
  const hashes = new Map(own.map((item) => [item.question.id, hashCase(item)]));
  const isEdited = Object.entries(stored.question_hashes ?? {}).some(([id, hash]) => hashes.get(id) !== hash);
  if (isEdited || stored.n_selected !== own.length) return 'questions or their expected answers';
  // A summary without a name records too little to compare.
  return stored.name && stored.setup && listSetupChanges(stored.setup, now.setup).length > 0
    ? 'scoring rules'
    : undefined;
}

/** The eval's earlier run, from its files. Undefined when it has none, or the command asks for a paid one. */
export async function lookAtRun(
  plan: EvalPlan,
  shared: boolean,
  notify: Notify,
): Promise<EvalRun | undefined> {
  const { command, header, settings } = plan;
  const { fresh, resume } = settings.options;
  if (!command.watching || command.onScreen?.[header.name] || fresh || resume) return undefined;
  const next = { ...createRunRequest(plan, shared), resume: true };
  const runs = listRuns(next);
  const questions = new Set(next.selection.map((item) => item.split(':')[0]));
  const newest = [...runs, ...listRuns({ root: next.root, outDir: undefined })].find(
    ({ owner, selection }) =>
      owner === header.name || selection.some((item) => questions.has(item.split(':')[0])),
  );
  const shown = chooseRun(runs, next);
  const { id, folder, topologies } = shown ?? newest ?? {};
  if (!id || !folder || !topologies) return undefined;
  const run = {
    id,
    folder,
    topologies,
    out: folder === next.outDir ? next.out : undefined,
    outDir: next.outDir,
  };
  countSelected(plan);

  const given = chooseTerms(plan, shown);
  // A baseline that cannot be read counts as a changed one. Only a rerun has to refuse it.
  const terms = await readBaselines(given, plan, { next, shown, notify: () => {} }).catch(() => given);
  const found = shown ? await readCases(plan, run, terms.redact) : new Map<EvalCase, StoredCase>();
  const listRows = (name: string): CaseResult[] =>
    [...found].filter(([{ part }]) => namePart(part) === name).map(([, { result }]) => result);
  const hasOtherGates = shown?.gates && hashJson(shown.gates) !== hashJson(recordTerms(terms).gates);
  const summaries = summarizeParts(plan, terms, run, listRows).map((now): Summary => {
    const stored = shown && readPartSummary(run, now.name);
    if (!stored) return { ...now, verdict: 'inconclusive', reasons: [] };
    const change = hasOtherGates ? 'gates or their baseline' : findChange(plan, now, stored);
    const reason = `The ${change} have changed since this run, whose verdict was ${stored.verdict}. Rerun the whole eval to judge it again.`;
    return {
      ...now,
      ...stored,
      paid_usd: 0,
      n_paid_twice: 0,
      ...(change && { verdict: 'inconclusive', reasons: [reason] }),
    };
  });

  if (shown)
    notify(
      `Showing the run in ${shortPath(folder)} from its files. A rerun pays for what failed or has changed.`,
    );
  const fatal =
    newest && isSameSetup(newest, next)
      ? `The run in ${shortPath(folder)} has no results to show: it was cut short, is still going, or is a trial. A rerun resumes it.`
      : `The run in ${shortPath(folder)} has another set-up, or is of another eval. Read it with proctor report, or rerun to pay for a new one.`;
  const finished = toFinishedRun(
    plan,
    run,
    summaries,
    [...found.values()].map(({ result }) => result),
  );
  return {
    runCase: async (item) => found.get(item),
    finish: async () => ({ ...finished, fatal: shown ? undefined : fatal }),
  };
}
