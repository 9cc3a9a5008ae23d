import { createTwoFilesPatch, FILE_HEADERS_ONLY } from 'diff';
import { type Interval, mean } from '../results/statistics.ts';
import { mcnemar, pairedDifference } from '../results/statistics-paired.ts';
import type { Bundle, Job, Optimization, Result, Selection, Test, TestSummary } from './artifacts.ts';
import { createId } from './artifacts.ts';
import type { PairedScores } from './evaluation.ts';

/** `0.07` as `7`, without the noise of floating point. */
export function inPoints(rate: number): number {
  return Number((rate * 100).toFixed(8));
}

export function subtractScores(baseline: (number | null)[], rival: (number | null)[]): number[] {
  return rival.map((score, row) => Number(score) - Number(baseline[row]));
}

export function countFlips(differences: number[]): { wins: number; losses: number; mcnemar_p: number } {
  const count = (sign: number): number => differences.filter((difference) => difference === sign).length;
  const [wins, losses] = [count(1), count(-1)];
  return { wins, losses, mcnemar_p: mcnemar(wins, losses).twoSided };
}

/** The same prompts are scored once, so their difference is exactly 0, not an estimate. */
function measureGain({ baseline, rival }: PairedScores): { difference: number; interval: Interval } {
  return baseline === rival
    ? { difference: 0, interval: [0, 0] }
    : pairedDifference(subtractScores(baseline, rival));
}

function fallbackReason(gain: number, margin: number): Selection['fallback_reason'] {
  if (gain === 0) return 'validation_tie';
  if (gain < 0) return 'validation_regression';
  return inPoints(gain) > inPoints(margin) ? null : 'validation_margin';
}

/** The incumbent is deployed only if it is strictly better, by more than the margin. Every row must have a score. */
export function selectPrompts(job: Job, incumbent: Bundle, scores: PairedScores): Selection {
  const { difference, interval } = measureGain(scores);
  const fallback_reason = fallbackReason(difference, job.margin);
  const decision: Omit<Selection, 'selection_id'> = {
    seed_bundle: job.seed_bundle,
    incumbent_bundle: incumbent,
    deployed_bundle: fallback_reason ? job.seed_bundle : incumbent,
    selected_candidate: fallback_reason ? 'seed' : 'incumbent',
    fallback_reason,
    baseline_validation_score: mean(scores.baseline.map(Number)),
    incumbent_validation_score: mean(scores.rival.map(Number)),
    validation_delta: difference,
    validation_delta_ci95: interval,
  };
  return { ...decision, selection_id: createId([job.cell_id, job.optimizer_seed, decision]) };
}

/** A unified diff for each prompt that changed. */
export function diffPrompts(seed: Bundle, deployed: Bundle): string[] {
  const changed = Object.entries(deployed.roles).filter(([role, prompt]) => prompt !== seed.roles[role]);
  const options = { headerOptions: FILE_HEADERS_ONLY };
  return changed.map(([role, prompt]) => {
    const [before, after] = [`${seed.roles[role]}\n`, `${prompt}\n`];
    const [from, to] = [`seed/${role}.txt`, `deployed/${role}.txt`];
    return createTwoFilesPatch(from, to, before, after, undefined, undefined, options);
  });
}

const NO_FIGURES: TestSummary = {
  baseline_mean: null,
  deployed_mean: null,
  delta_pp: null,
  delta_pp_ci95: null,
  mcnemar_p: null,
  valid_for_aggregation: false,
};

export function summarizeTest(
  { selection_id }: Selection,
  example_ids: string[],
  scores: PairedScores,
): Test {
  const { baseline, rival } = scores;
  const rows = { selection_id, example_ids, baseline_scores: baseline, deployed_scores: rival };
  if (scores.outage) return { ...NO_FIGURES, ...rows };
  const { difference, interval } = measureGain(scores);
  return {
    baseline_mean: mean(baseline.map(Number)),
    deployed_mean: mean(rival.map(Number)),
    delta_pp: inPoints(difference),
    delta_pp_ci95: [inPoints(interval[0]), inPoints(interval[1])],
    mcnemar_p: countFlips(subtractScores(baseline, rival)).mcnemar_p,
    valid_for_aggregation: true,
    ...rows,
  };
}

export function summarizeJob(job: Job, search: Optimization, sealed: Selection, test: Test): Result {
  const { cell, cell_id, optimizer_seed, nonconformities } = job;
  const { incumbent_bundle: _found, ...optimization } = search;
  const {
    seed_bundle: _seed,
    incumbent_bundle: _incumbent,
    deployed_bundle: _deployed,
    ...selection
  } = sealed;
  return {
    grid_cell: cell,
    cell_id,
    data: job.setup.data,
    optimizer_seed,
    protocol_conformant: nonconformities.length === 0,
    nonconformities,
    optimization,
    selection,
    test,
  };
}
