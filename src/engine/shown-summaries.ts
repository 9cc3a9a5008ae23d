import { hashQuestion } from '../core/case-result.ts';
import { namePart } from '../results/parts.ts';
import type { RunFolder } from '../results/store/run-folder.ts';
import { readPartSummary } from '../results/stored-parts.ts';
import type { Summary } from '../results/summary.ts';
import { hashJson } from '../util/hash.ts';
import type { FinishedRun } from './finish.ts';
import type { EvalCase, EvalPlan, VariantProgress } from './plan.ts';
import { hasOtherGates } from './run-terms.ts';

// What watch mode says of a run whose files it leaves as they are.

function hashCase({ variant: { task, shuffle, shuffleSeed }, question }: EvalCase): string {
  const { choices, gold } = task.pose(question, { shuffle, shuffleSeed, repeat: 0 });
  return hashQuestion(question.text, choices, gold);
}

/** What has changed that leaves the requests as they were, and yet may change the verdict. */
function findChange(
  plan: EvalPlan,
  run: RunFolder,
  part: VariantProgress,
  stored: Partial<Summary>,
): string | undefined {
  if (hasOtherGates(plan, run.folder)) return 'gates or their baseline';
  const own = [...plan.cases, ...plan.leftOut].filter((item) => item.part === part);
  if (Number(stored.n_selected) > new Set(own.map(({ position }) => position)).size) return 'questions';
  // The first release's summaries have no name, and tell too little to compare.
  if (!stored.name) return undefined;
  if (hashJson(stored.setup) !== hashJson(part.setup)) return 'scoring rules';
  const hashes = new Map(Object.entries(stored.question_hashes ?? {}));
  const differs = (item: EvalCase): boolean =>
    hashes.has(item.question.id) && hashes.get(item.question.id) !== hashCase(item);
  return own.some(differs) ? 'expected answers' : undefined;
}

function answersDiffer({ scores }: Summary, stored: Partial<Summary>): boolean {
  const before = new Map(Object.entries(stored.scores ?? {}));
  return Object.entries(scores).some(([id, statuses]) =>
    statuses.some((status, repeat) => status && (before.get(id)?.[repeat] ?? status) !== status),
  );
}

/**
 * By part, the summaries in the run's files. A verdict that the eval may no longer get is not passed off as its own.
 * `rerun` are the summaries of the cases that have just run again.
 */
export function readShownSummaries(
  plan: EvalPlan,
  run: RunFolder,
  rerun: Summary[] = [],
): Map<string, Partial<Summary>> {
  const shown = new Map<string, Partial<Summary>>();
  for (const part of plan.header.parts) {
    const stored = readPartSummary(run, namePart(part));
    if (!stored) continue;
    const differs = rerun.some(
      (summary) => summary.name === namePart(part) && answersDiffer(summary, stored),
    );
    const change = findChange(plan, run, part, stored) ?? (differs && 'answers');
    const reason = `The ${change} have changed since this run, whose verdict was ${stored.verdict}. Rerun the whole eval to judge it again.`;
    shown.set(namePart(part), {
      ...stored,
      paid_usd: 0,
      ...(change && { verdict: 'inconclusive', reasons: [reason] }),
    });
  }
  return shown;
}

/** Some of a run's cases are no run to judge, so they carry the verdict of the whole. */
export function deferToFiles(finished: FinishedRun, shown: Map<string, Partial<Summary>>): FinishedRun {
  const summaries = finished.summaries.map((summary): Summary => {
    const { verdict = 'inconclusive', reasons = ['It is unfinished.'] } = shown.get(summary.name) ?? {};
    return {
      ...summary,
      verdict,
      reasons: ['That is the verdict of the whole run.', ...reasons],
      baseline: null,
    };
  });
  return { ...finished, summaries, stored: [...shown.values()].filter(({ name }) => name) as Summary[] };
}
