import { existsSync, statSync } from 'node:fs';
import { realpath } from 'node:fs/promises';
import { glob } from 'tinyglobby';
import { aggregateResults, type CellSummary } from '../optimize/aggregate.ts';
import { JOB_VERSION, type Result, readArtifact } from '../optimize/artifacts.ts';
import type { HolmScope } from '../optimize/grid.ts';
import { checkValue } from '../options/resolve.ts';
import { whole } from '../options/value-types.ts';
import { errorMessage, SetupError } from '../util/errors.ts';
import { writeJson } from '../util/files.ts';
import { oneLine, pluralize } from '../util/text.ts';

interface AggregateFlags {
  out?: string;
  bootstrap: string;
  family: HolmScope;
  includeNonconformant?: boolean;
}

const fixed = (value: number | null | undefined, digits: number): string => value?.toFixed(digits) ?? '-';
const bySeed =
  (field: 'baseline_mean' | 'deployed_mean' | 'delta_pp' | 'mcnemar_p' | 'holm_p', digits: number) =>
  ({ seeds }: CellSummary): string =>
    seeds.map((seed) => fixed(seed[field], digits)).join(',');

const COLUMNS: Record<string, (cell: CellSummary) => string | number> = {
  method: ({ grid_cell }) => grid_cell.method,
  data: ({ data }) => data,
  topology: ({ grid_cell }) => grid_cell.topology,
  framework: ({ grid_cell }) => grid_cell.framework,
  team_size: ({ grid_cell }) => grid_cell.team_size,
  communication: ({ grid_cell }) => grid_cell.communication,
  model: ({ grid_cell }) => grid_cell.model,
  status: ({ status }) => status,
  mean_delta_pp: ({ mean_delta_pp }) => fixed(mean_delta_pp, 2),
  std_delta_pp: ({ std_delta_pp }) => fixed(std_delta_pp, 2),
  ci95_low: ({ delta_pp_ci95 }) => fixed(delta_pp_ci95?.[0], 2),
  ci95_high: ({ delta_pp_ci95 }) => fixed(delta_pp_ci95?.[1], 2),
  fallbacks: ({ fallbacks }) => fallbacks,
  seeds: ({ seeds }) => seeds.map(({ optimizer_seed }) => optimizer_seed).join(','),
  baseline_mean: bySeed('baseline_mean', 3),
  deployed_mean: bySeed('deployed_mean', 3),
  delta_pp: bySeed('delta_pp', 2),
  mcnemar_p: bySeed('mcnemar_p', 6),
  holm_p: bySeed('holm_p', 6),
  cell_id: ({ cell_id }) => cell_id,
  problems: ({ problems }) => problems.join('; '),
};

/** Each file once, however many roots or links lead to it. */
async function findResultFiles(roots: string[]): Promise<string[]> {
  const found = roots.map((root) => {
    if (!existsSync(root)) throw new SetupError(`There is no ${root}. Name a folder that holds jobs.`);
    if (statSync(root).isFile()) return [root];
    return glob('**/result.json', { cwd: root, absolute: true, ignore: ['**/node_modules'] });
  });
  const paths = await Promise.all((await Promise.all(found)).flat().map((path) => realpath(path)));
  return [...new Set(paths)].sort();
}

export async function aggregate(roots: string[], flags: AggregateFlags): Promise<number> {
  const { out, family, includeNonconformant } = flags;
  const bootstrap = checkValue(whole(100), '--bootstrap', flags.bootstrap);
  const files = await findResultFiles(roots);
  const results = files.flatMap((path): Result[] => {
    try {
      const result = readArtifact(path, 'result') as Result;
      if (result.protocol_conformant || includeNonconformant) return [result];
      console.error(
        oneLine(`Skipped: ${path} is not protocol-conformant (${result.nonconformities.join(', ')}).`),
      );
    } catch (error) {
      console.error(oneLine(`Skipped: ${errorMessage(error)}`));
    }
    return [];
  });
  if (results.length === 0) {
    const cure =
      files.length > 0 && !includeNonconformant
        ? ' --include-nonconformant pools jobs outside the protocol too.'
        : '';
    const found = `found ${pluralize(files.length, 'result.json file')} in ${roots.join(', ')}`;
    console.error(oneLine(`No job to pool: ${found}.${cure}`));
    // The Python reference's exit code for this, which scripts may test.
    return 1;
  }

  const cells = aggregateResults(results, bootstrap, family);
  if (out)
    writeJson(out, {
      schema: 'vitest-proctor/aggregate',
      format_version: JOB_VERSION,
      bootstrap,
      family,
      cells,
    });
  const rows = cells.map((cell) => Object.values(COLUMNS).map((column) => oneLine(String(column(cell)))));
  console.log([Object.keys(COLUMNS), ...rows].map((row) => row.join('\t')).join('\n'));
  return 0;
}
