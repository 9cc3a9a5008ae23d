import type { Harvest } from '../../reporters/collect-results.ts';
import { resolveDownloadPaths } from '../options/environment.ts';
import { resolveSettings } from '../options/resolve.ts';
import { isRollingBaseline, readBaseline } from '../results/baseline.ts';
import { redacted } from '../results/redact.ts';
import { sum } from '../results/statistics.ts';
import { nestDestination } from '../results/store/layout.ts';
import { openRun } from '../results/store/run-folder.ts';
import { SetupError } from '../util/errors.ts';
import { formatList } from '../util/text.ts';
import { type Context, HEADER_VERSION, type Header, type Part } from '../vitest/worker-protocol.ts';
import { ownsDestination } from './plan.ts';

/** Vitest merges whatever blobs it finds, so a missing one would pass as a smaller run. */
function checkShards(first: Header, headers: Header[]): void {
  const { name, fingerprint, shard: { count } = { count: 1 } } = first;
  if (headers.some((header) => header.format_version > HEADER_VERSION)) {
    throw new SetupError(
      `A blob of ${name} was written by a newer vitest-proctor. Merge with the version that ran the shards.`,
    );
  }
  const label = ({ shard }: Header): string => `${shard?.index ?? 1}/${shard?.count ?? 1}`;
  const foreign = headers.find(
    (header) => header.fingerprint !== fingerprint || (header.shard?.count ?? 1) !== count,
  );
  if (foreign) {
    throw new SetupError(
      `Shards ${label(first)} and ${label(foreign)} of ${name} come from different runs: their set-up, questions, gates or shard count differ. Remove the foreign blob.`,
    );
  }
  const found = headers.map(label);
  const doubled = found.find((shard, index) => found.indexOf(shard) !== index);
  if (doubled) throw new SetupError(`Shard ${doubled} of ${name} is among the blobs twice. Remove one.`);
  const missing = Array.from({ length: count }, (_, index) => `${index + 1}/${count}`).filter(
    (shard) => !found.includes(shard),
  );
  if (missing.length > 0)
    throw new SetupError(
      `Shard ${formatList(missing)} of ${name} is missing from the blobs. Run it, and merge again.`,
    );
}

/** Joins the shards of one eval into a whole run, under the merge step's own gates where it sets any. */
export async function mergeShards(
  first: Header,
  shards: Harvest[],
  { root, flags, pluginOptions }: Context,
  { shared, notify }: { shared: boolean; notify: (message: string) => void },
): Promise<Harvest> {
  const headers = shards.map(({ header }) => header);
  checkShards(first, headers);
  const settings = resolveSettings({ root, flags, code: [first.options, pluginOptions] });
  const { options, variables } = settings;

  const rolling = isRollingBaseline(options, root);
  const parts: Part[] = [];
  for (const [index, { setup }] of first.parts.entries()) {
    const shares = headers.flatMap((header) => header.parts[index] ?? []);
    parts.push({
      setup,
      baseline: options.baseline
        ? await readBaseline(options.baseline, setup.topology, { rolling })
        : undefined,
      selected: sum(shares.map(({ selected }) => selected)),
      seconds: Math.max(...shares.map(({ seconds }) => seconds)),
    });
  }
  const redact = options.redact || headers.some((header) => header.options.redact);
  const rows = shards
    .flatMap((shard) => shard.rows)
    .map((row) => (redact ? { ...row, ...redacted(row) } : row));
  const run = openRun(
    {
      ...nestDestination(options, shared && !ownsDestination(settings, first.options) ? first.name : ''),
      root,
      label: `${first.name}-merged`,
      identity: first.fingerprint,
      topologies: parts.map(({ setup }) => setup.topology),
      selection: [],
      fresh: true,
      resume: false,
      earlyStop: false,
      command: '',
      watching: false,
      redact: false,
      cacheHome: resolveDownloadPaths(variables).cacheHome,
    },
    notify,
  );
  return { header: { ...first, shard: undefined, options, parts, run }, rows };
}
