import { type Interval, mean, variance } from '../results/statistics.ts';
import { holm } from '../results/statistics-paired.ts';
import { createRandom } from '../util/random.ts';
import { groupBy } from '../util/values.ts';
import type { Cell, Result } from './artifacts.ts';
import { GRID_SEEDS, type HolmScope } from './grid.ts';
import { pick, times } from './sampling.ts';
import { countFlips, inPoints, subtractScores } from './selection.ts';

interface SeedSummary extends ReturnType<typeof countFlips> {
  optimizer_seed: number;
  baseline_mean: number | null;
  deployed_mean: number | null;
  delta_pp: number | null;
  fallback_reason: string | null;
  /** Null in an incomplete cell, which takes no part in the correction. */
  holm_p: number | null;
}

export interface CellSummary {
  cell_id: string;
  grid_cell: Cell;
  data: string;
  protocol_conformant: boolean;
  status: 'complete' | 'incomplete';
  problems: string[];
  seeds: SeedSummary[];
  fallbacks: number;
  mean_delta_pp: number | null;
  std_delta_pp: number | null;
  delta_pp_ci95: Interval | null;
}

/**
 * The 95% interval of the mean gain, from each seed's differences by question. A replicate draws seeds and
 * questions with replacement, and gives every seed the same questions, since they were tested on the same.
 */
export function bootstrapInterval(differences: number[][], replicates: number): Interval {
  const random = createRandom('bootstrap');
  const rows = [...(differences[0] ?? []).keys()];
  const gains = times(replicates, () => {
    const drawn = rows.map(() => pick(rows, random));
    const seeds = differences.map(() => pick(differences, random));
    return mean(seeds.map((seed) => mean(drawn.map((row) => seed[row] as number))));
  }).sort((a, b) => a - b);
  return [
    gains[Math.floor(0.025 * replicates)] as number,
    gains[Math.ceil(0.975 * replicates) - 1] as number,
  ];
}

function findProblems(jobs: Result[], valid: Result[]): string[] {
  const seeds = new Set([...GRID_SEEDS, ...jobs.map(({ optimizer_seed }) => optimizer_seed)]);
  const problems = [...seeds].flatMap((seed) => {
    const count = valid.filter(({ optimizer_seed }) => optimizer_seed === seed).length;
    return count === 1 ? [] : `seed ${seed} has ${count || 'no'} valid job${count ? 's' : ''}`;
  });
  const sameRows = new Set(valid.map(({ test }) => JSON.stringify(test.example_ids))).size <= 1;
  return sameRows ? problems : [...problems, 'the test questions differ'];
}

function summarize(jobs: Result[], replicates: number): CellSummary {
  const { cell_id, grid_cell, data } = jobs[0] as Result;
  const valid = jobs
    .filter(({ test }) => test.valid_for_aggregation)
    .sort((a, b) => a.optimizer_seed - b.optimizer_seed);
  const problems = findProblems(jobs, valid);
  const complete = problems.length === 0;
  const differences = valid.map(({ test }) => subtractScores(test.baseline_scores, test.deployed_scores));
  const gains = differences.map(mean);
  return {
    cell_id,
    grid_cell,
    data,
    protocol_conformant: jobs.every(({ protocol_conformant }) => protocol_conformant),
    status: complete ? 'complete' : 'incomplete',
    problems,
    seeds: valid.map(({ optimizer_seed, test, selection }, index) => ({
      optimizer_seed,
      baseline_mean: test.baseline_mean,
      deployed_mean: test.deployed_mean,
      delta_pp: test.delta_pp,
      fallback_reason: selection.fallback_reason,
      ...countFlips(differences[index] as number[]),
      holm_p: null,
    })),
    fallbacks: valid.filter(({ selection }) => selection.fallback_reason).length,
    mean_delta_pp: complete ? inPoints(mean(gains)) : null,
    std_delta_pp: complete
      ? inPoints(Math.sqrt((variance(gains) * gains.length) / (gains.length - 1)))
      : null,
    delta_pp_ci95: complete ? (bootstrapInterval(differences, replicates).map(inPoints) as Interval) : null,
  };
}

const SCOPE_KEYS: Record<HolmScope, (cell: CellSummary, seed: SeedSummary) => unknown[]> = {
  task: ({ grid_cell, data }) => [data, grid_cell.model],
  method: ({ grid_cell }) => [grid_cell.method],
  none: ({ cell_id }, { optimizer_seed }) => [cell_id, optimizer_seed],
};

/** Pools each cell's seeds, and corrects the per-seed McNemar tests within each scope. */
export function aggregateResults(results: Result[], replicates: number, scope: HolmScope): CellSummary[] {
  const cells = [...groupBy(results, ({ cell_id }) => cell_id).values()].map((jobs) =>
    summarize(jobs, replicates),
  );
  const tests = cells
    .filter(({ status }) => status === 'complete')
    .flatMap((cell) =>
      cell.seeds.map((seed) => ({ seed, key: JSON.stringify(SCOPE_KEYS[scope](cell, seed)) })),
    );
  for (const members of groupBy(tests, ({ key }) => key).values()) {
    const adjusted = holm(members.map(({ seed }) => seed.mcnemar_p));
    for (const [index, { seed }] of members.entries()) seed.holm_p = adjusted[index] as number;
  }
  return cells;
}
