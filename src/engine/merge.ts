import { basename } from 'node:path';
import type { CaseResult, Trace } from '../core/case-result.ts';
import type { Notify } from '../core/chat.ts';
import { parsePrediction } from '../results/codec.ts';
import { namePart } from '../results/parts.ts';
import { redactCase } from '../results/redact.ts';
import { sum } from '../results/statistics.ts';
import { unlockFolder } from '../results/store/lock.ts';
import { updateManifest } from '../results/store/manifest.ts';
import { openRun } from '../results/store/run-folder.ts';
import { openResultWriter } from '../results/write.ts';
import { SetupError } from '../util/errors.ts';
import { formatList } from '../util/text.ts';
import { type FinishedRun, finishRun } from './finish.ts';
import { BLOB_VERSION, type Command, type EvalHeader, resolveEvalSettings } from './plan.ts';
import { chooseDestination } from './run-request.ts';
import { chooseTerms, readBaselines, recordTerms } from './terms.ts';

/** One case, as a blob carries it. In version 1 it has a trace, and no topology, usage or hash of its own. */
export interface ShardCase extends Partial<Pick<CaseResult, 'tally' | 'usage' | 'questionHash'>> {
  /** The name of its part. */
  topology?: string;
  position: number;
  prediction: object;
  trace?: Trace;
}

export interface Shard {
  header: EvalHeader;
  cases: ShardCase[];
}

function nameShard({ shard }: EvalHeader): string {
  return `${shard?.index ?? 1}/${shard?.count ?? 1}`;
}

/** Refuses blobs that are not each shard of one run, once. Vitest merges whatever it finds. */
function checkShards(first: EvalHeader, headers: EvalHeader[]): void {
  const { name, fingerprint, shard: { count } = { count: 1 } } = first;
  if (headers.some((header) => header.format_version > BLOB_VERSION)) {
    throw new SetupError(
      `A blob of ${name} was written by a newer vitest-proctor. Merge with the version that ran the shards.`,
    );
  }
  const foreign = headers.find(
    (header) => header.fingerprint !== fingerprint || (header.shard?.count ?? 1) !== count,
  );
  if (foreign) {
    throw new SetupError(
      `Shards ${nameShard(first)} and ${nameShard(foreign)} of ${name} come from different runs: their set-up, questions, gates or shard count differ. Remove the foreign blob.`,
    );
  }
  const found = headers.map(nameShard);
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

function formatOmissions({ header, cases }: Shard): string | undefined {
  const { name, run, options } = header;
  if (cases.every(({ trace }) => trace)) return undefined;
  const lostText = !options.redact && cases.some(({ prediction }) => Object(prediction).redacted);
  return `Shard ${nameShard(header)} of ${name} is too large for a blob, which carries its rows only${lostText ? ', some without their text' : ''}. Its traces stay in that shard's folder, ${basename(run?.folder ?? '')}.`;
}

/** Joins the shards of one eval into a whole run, under the merge step's own gates where it sets any. */
export async function mergeShards(
  first: EvalHeader,
  shards: Shard[],
  { command, shared, notify }: { command: Command; shared: boolean; notify: Notify },
): Promise<{ header: EvalHeader; finished: FinishedRun }> {
  const headers = shards.map(({ header }) => header);
  checkShards(first, headers);
  const settings = resolveEvalSettings(command, first.options);
  const parts = first.parts.map(({ setup, name, modelName }, index) => {
    const shares = headers.flatMap((header) => header.parts[index] ?? []);
    const seconds = Math.max(...shares.map((share) => share.seconds));
    const overBudget = shares.find((share) => share.overBudget)?.overBudget;
    return {
      setup,
      name,
      modelName,
      overBudget,
      selected: sum(shares.map(({ selected }) => selected)),
      seconds,
    };
  });
  const lastFailed = headers.some((other) => other.lastFailed);
  const header: EvalHeader = { ...first, lastFailed, shard: undefined, options: settings.options, parts };
  const plan = { header, settings, command };
  const next = {
    ...chooseDestination(settings, first, shared),
    label: `${first.name}-merged`,
    identity: first.fingerprint,
    topologies: parts.map(namePart),
    selection: [],
    owner: first.name,
    eval_key: first.key,
    eval_name: shared ? first.name : undefined,
    execution: command.execution,
    fresh: true,
  };
  const redact = settings.options.redact || headers.some(({ options }) => options.redact);
  const terms = await readBaselines({ ...chooseTerms({ settings, header }), redact }, plan, { next, notify });
  const { run } = openRun(next, recordTerms(terms), notify);
  header.run = run;
  try {
    const writer = openResultWriter(run.folder);
    for (const item of shards.flatMap(({ cases }) => cases)) {
      const { prediction, position, trace, tally, usage, questionHash } = item;
      const topology = item.topology ?? trace?.topology ?? '';
      const result = {
        ...parsePrediction(prediction, `A case of ${first.name}`),
        tally,
        ...(usage && { usage, questionHash }),
      };
      const stored = redact ? redactCase(result, trace) : { result, trace };
      writer.add(topology, position, stored.result, stored.trace);
    }
    for (const omission of shards.map(formatOmissions)) if (omission) notify(omission);
    const finished = finishRun(plan, terms, run, writer);
    // A shard with errors would otherwise be resumed for ever, although the merge has judged it.
    for (const shard of finished.over ? headers : [])
      if (shard.run) updateManifest(shard.run, { finished: true, open_command: undefined });
    return { header, finished };
  } catch (error) {
    unlockFolder(run.folder);
    throw error;
  }
}
