import { type CaseResult, type Trace, totalUsage } from '../core/case-result.ts';
import type { Endpoint, StatusLine } from '../core/chat.ts';
import { rollout } from '../core/rollout.ts';
import { namePart } from '../results/parts.ts';
import { caseKey } from '../results/read.ts';
import { readManifest } from '../results/store/manifest.ts';
import type { RunFolder } from '../results/store/run-folder.ts';
import { readStoredPart, type StoredPart } from '../results/stored-parts.ts';
import type { ResultWriter } from '../results/write.ts';
import { shortPath } from '../util/paths.ts';
import { prepareForFiles, toCaseKey } from './cases.ts';
import { connectAll } from './connect.ts';
import type { EvalCase, EvalPlan, VariantProgress } from './plan.ts';
import { hasOtherGates } from './run-terms.ts';

interface Replayed {
  item: EvalCase;
  result: CaseResult;
  trace: Trace | undefined;
}

/** The stored cases that the rerun left out. Undefined when the journal no longer gives one of them. */
async function replayPart(
  plan: EvalPlan,
  part: VariantProgress,
  stored: StoredPart,
  endpoints: Endpoint[],
): Promise<Replayed[] | undefined> {
  const others = plan.leftOut.filter((item) => item.part === part && stored.rows.has(toCaseKey(item)));
  const errors = [...stored.rows.values()].filter(({ status }) => status === 'error');
  const traces = await stored.readTraces(new Set(errors.map(caseKey)));
  const replayed: Replayed[] = [];
  for (const item of others) {
    const row = stored.rows.get(toCaseKey(item)) as CaseResult;
    if (row.status === 'error') {
      replayed.push({
        item,
        result: { ...row, partial: undefined, rejected: undefined },
        trace: traces.get(toCaseKey(item)),
      });
      continue;
    }
    // An agent that took no request of ours would pay again, through a client of its own.
    if (totalUsage([row]).n_llm_calls === 0) return undefined;
    const endpoint = endpoints[plan.models.indexOf(item.model)] as Endpoint;
    const again = await rollout(item.variant, endpoint, item.question, { repeat: item.repeat });
    if (again.result.status === 'error') return undefined;
    replayed.push({ item, ...prepareForFiles(plan, item, again) });
  }
  return replayed;
}

/**
 * When a rerun of some cases has cured an error or filled a gap, this adds the run's other cases to `writer` at no
 * cost, so that the files can be written anew. They are replayed rather than copied, since files must not mix the
 * answers of an edited agent with those from before. Returns whether the run is now whole.
 */
export async function completeRetriedRun(
  plan: EvalPlan,
  run: RunFolder,
  writer: ResultWriter,
  status: StatusLine,
): Promise<boolean> {
  const parts: { part: VariantProgress; stored: StoredPart; rerun: CaseResult[] }[] = [];
  for (const part of plan.header.parts) {
    const stored = await readStoredPart(run, namePart(part));
    if (stored) parts.push({ part, stored, rerun: writer.listResults(namePart(part)) });
  }
  // An early stop rests on the order of its questions, so one that was picked by hand cannot join them.
  const wasLacking = ({ rows, summary }: StoredPart, key: string): boolean =>
    rows.has(key) ? rows.get(key)?.status === 'error' : !summary.stopped_early;
  const isCured = parts.some(({ stored, rerun }) =>
    rerun.some((row) => row.status !== 'error' && wasLacking(stored, caseKey(row))),
  );
  // The first release did not record a run's gates, without which its verdict would be lost.
  if (!isCured || parts.length < plan.header.parts.length || !readManifest(run.folder)?.gates) return false;

  const endpoints = await connectAll(plan.models, {
    status,
    ledger: plan.ledger,
    journalPath: run.journal,
    offline: true,
  });
  const replayed: Replayed[][] = [];
  for (const { part, stored, rerun } of parts) {
    const others = await replayPart(plan, part, stored, endpoints);
    const held = rerun.filter((row) => stored.rows.has(caseKey(row))).length;
    if (!others || others.length + held < stored.rows.size) {
      status.notify(
        `The other cases of the run in ${shortPath(run.folder)} cannot be replayed, so its files stay as they were. Rerun the whole eval.`,
      );
      return false;
    }
    replayed.push(others);
  }
  for (const { item, result, trace } of replayed.flat())
    writer.add(namePart(item.part), item.position, result, trace);
  for (const {
    part,
    stored: { summary },
  } of parts) {
    part.selected = summary.n_selected ?? part.selected;
    part.seconds += summary.total_s ?? 0;
    const { verdict, stopped_early } = summary;
    part.early =
      stopped_early && !hasOtherGates(plan, run.folder) && (verdict === 'pass' || verdict === 'fail')
        ? verdict
        : undefined;
  }
  return true;
}
