import { existsSync, readdirSync, readFileSync, realpathSync, rmSync, statSync } from 'node:fs';
import { dirname, join, relative, resolve } from 'node:path';
import { formatBaselineChange } from '../../reporters/comparison.ts';
import { checkBaseline, findPart, nameBaseline } from '../results/baseline.ts';
import { formatBaseline, parseBaseline, toBaseline } from '../results/baseline-file.ts';
import { extendBaseline, replaceBaseline } from '../results/baseline-update.ts';
import type { StoredSummary } from '../results/codec.ts';
import { type Comparison, compareRuns } from '../results/comparison.ts';
import { computeAccuracy } from '../results/metrics.ts';
import { findResultFile, findRunFolders, readRuns, type StoredRun } from '../results/read.ts';
import { toComparisonSide } from '../results/sides.ts';
import { listRuns } from '../results/store/history.ts';
import { findLatestElsewhere } from '../results/store/latest.ts';
import { BASELINE, FILES, MANIFEST } from '../results/store/layout.ts';
import { type Manifest, readManifest, resolveFromRun, updateManifest } from '../results/store/manifest.ts';
import { SetupError } from '../util/errors.ts';
import { writeAtomically } from '../util/files.ts';
import { pathWithin, shortPath } from '../util/paths.ts';
import { formatPercent, oneLine, pluralize } from '../util/text.ts';

interface AcceptOptions {
  to?: string;
  add?: boolean;
}

/** What accepting one eval's run would do. */
interface Acceptance {
  folder: string;
  target: string;
  files: Map<string, string>;
  /** The folder's earlier baselines. They all go, or those of parts that the run lacks would stay in force. */
  replaced: string[];
  lines: string[];
}

function checkRun(run: StoredRun): void {
  checkBaseline(run, run.path);
  if (run.summary?.demo) throw new SetupError(`${run.path} is a run of the demo, which no gate judges.`);
  if (!run.summary) throw new SetupError(`${shortPath(run.path)} has no ${FILES.summary} to accept.`);
  const { n_errors } = computeAccuracy(run.scores);
  if (n_errors === 0) return;
  throw new SetupError(
    `${run.path} has ${pluralize(n_errors, 'error')}, which would leave later verdicts undecided. Run its eval again with EVAL_RESUME=1.`,
  );
}

/** Refuses a target among a run's own files, which hold paid work. */
function checkTarget(folder: string, target: string): void {
  const held =
    existsSync(target) && statSync(target).isDirectory() ? [target, ...findRunFolders(target)] : [];
  const isRun = (place: string): boolean =>
    [MANIFEST, FILES.traces].some((name) => existsSync(join(place, name)));
  const isOwnFile =
    Object.values(FILES).some((name) => target === join(dirname(target), name)) && isRun(dirname(target));
  const isTaken = held.some((place) => isRun(place) || existsSync(join(place, FILES.predictions)));
  if (!isTaken && !isOwnFile && pathWithin(folder, target) === undefined) return;
  throw new SetupError(
    `${shortPath(target)} belongs to a run, which accept never overwrites. Keep the baseline apart, as in evals/baseline.json.`,
  );
}

/** Refuses to replace another task's baseline, or to shrink one by a filter, which would ungate the other questions. */
function checkReplaced({ summary, scores }: StoredRun, held: StoredRun): void {
  const { n_selected = 0, n_available = 0, setup } = summary ?? {};
  const path = shortPath(held.path);
  if ((held.summary?.setup?.task ?? setup?.task) !== setup?.task)
    throw new SetupError(
      `${path} is the baseline of another task. Give this one its own, or delete that first.`,
    );
  if (n_selected < n_available && held.scores.size > scores.size)
    throw new SetupError(
      `The run covers ${n_selected} of ${pluralize(n_available, 'question')}, and would shrink the baseline from ${held.scores.size}. Run the whole eval, or delete ${path} first.`,
    );
}

/** Refuses a run that is no new sample of the same set-up. Seeds may differ, since some servers repeat themselves. */
function checkAddition(
  { summary, path }: StoredRun,
  manifest: Manifest | undefined,
  change: Comparison | undefined,
): void {
  const { added = [], removed = [], setup_changes } = change ?? {};
  const changes = [
    ...(setup_changes ?? []).filter((item) => !/^(seed |option order \(shuffle_seed )/.test(item)),
    ...(added.length + removed.length > 0 ? ['its questions'] : []),
  ];
  const problem = [
    !setup_changes && 'there is no baseline with a set-up to add it to. Accept it without --add',
    manifest?.accepted && 'its replies have been accepted before',
    Number(summary?.n_cached) > 0 &&
      'it was replayed from the cache, and so is no new sample. Run it without cache',
    changes.length > 0 && `it has another set-up than the baseline: ${changes.join('; ')}`,
  ].find(Boolean);
  if (problem) throw new SetupError(oneLine(`Cannot add ${shortPath(path)}: ${problem}.`));
}

function acceptPart(
  run: StoredRun,
  held: StoredRun[],
  manifest: Manifest | undefined,
  add: boolean,
): { text: string; lines: string[] } {
  const summary = run.summary as StoredSummary;
  const old = summary.setup
    ? findPart(held, { setup: summary.setup, modelName: summary.model_name })
    : held[0];
  const change = old && compareRuns(toComparisonSide('the earlier baseline', old), toComparisonSide('', run));
  if (add) checkAddition(run, manifest, change);
  const [earlier, next] = [old?.summary && toBaseline(old.summary), toBaseline(summary)];
  const { maxCostIncrease: cost, maxLatencyIncrease: latency } = Object(manifest?.gates);
  const text = formatBaseline(
    add && earlier
      ? extendBaseline(earlier, next)
      : replaceBaseline(earlier, next, { cost, tokens: cost, latency }),
  );

  const { accuracy, n_correct, n } = computeAccuracy(parseBaseline(text, run.path).scores);
  const { repeats = 1, repeats_before = 1 } = change ?? {};
  const notes = [
    add && `now over ${pluralize(repeats_before + repeats, 'repeat')}`,
    summary.verdict === 'fail' && 'although it failed its gate',
    !add && repeats_before > repeats && `in place of all ${repeats_before} earlier repeats. --add keeps them`,
  ].filter(Boolean);
  const figure = `${oneLine(summary.name ?? 'accuracy')} ${formatPercent(accuracy)} (${n_correct}/${n})`;
  return {
    text,
    lines: [
      [figure, ...notes].join(', '),
      ...(change && (!add || summary.verdict === 'fail') ? formatBaselineChange(change) : []),
    ],
  };
}

async function planAcceptance(folder: string, target: string, add = false): Promise<Acceptance> {
  const runs = await readRuns(folder, { detail: false });
  runs.forEach(checkRun);
  checkTarget(folder, target);
  const isFile = /\.jsonl?$/i.test(target) || statSync(target, { throwIfNoEntry: false })?.isFile();
  if (isFile && runs.length > 1)
    throw new SetupError(
      `${shortPath(folder)} holds ${runs.length} runs, and ${shortPath(target)} can hold one. Make the baseline a folder, or accept one subfolder.`,
    );
  // One that cannot be read, as after a merge conflict, is simply replaced.
  const held = await readRuns(target, { detail: false }).catch(() => []);
  for (const other of held) checkReplaced(runs[0], other);
  const replaced =
    isFile || !existsSync(target)
      ? []
      : findRunFolders(target).flatMap((place) => findResultFile(place) ?? []);
  const acceptance: Acceptance = { folder, target, files: new Map(), replaced, lines: [] };
  for (const run of runs) {
    const { text, lines } = acceptPart(run, held, readManifest(folder) ?? readManifest(dirname(folder)), add);
    acceptance.files.set(isFile ? target : join(target, relative(folder, run.path), BASELINE), text);
    acceptance.lines.push(...lines);
  }
  return acceptance;
}

/** The run at `path`, the evals' subfolders of an `outDir`, or by default every run of the latest command. */
function listAccepted(path: string | undefined): string[] {
  const outDir = path ? undefined : findLatestElsewhere(process.cwd());
  const named = path ?? outDir ?? join('results', 'latest');
  const stats = statSync(named, { throwIfNoEntry: false });
  if (stats?.isFile()) throw new SetupError(`${named} is a file. Name the folder of its run.`);
  if (!stats) throw new SetupError(`Cannot read ${named}: it does not exist. Run the eval first.`);
  const folder = realpathSync(named);
  const manifest = readManifest(folder);
  // Each eval of a command has a subfolder of its `outDir`.
  const nested =
    outDir && manifest?.eval_name
      ? readdirSync(dirname(outDir)).flatMap((name) => {
          const inner = join(dirname(outDir), name);
          return { ...readManifest(inner), folder: inner };
        })
      : undefined;
  const others =
    !path && manifest?.execution ? (nested ?? listRuns({ root: process.cwd(), outDir: undefined })) : [];
  const folders = manifest
    ? others.filter(({ execution }) => execution === manifest.execution).map((run) => run.folder)
    : readdirSync(folder)
        .map((name) => join(folder, name))
        .filter((inner) => readManifest(inner)?.eval_name);
  return folders.length > 0 ? folders.sort() : [folder];
}

/** Makes runs the baselines that their evals name. It calls no model, and writes nothing unless it can accept them all. */
export async function accept(path: string | undefined, { to, add }: AcceptOptions): Promise<number> {
  const acceptances: Acceptance[] = [];
  const unnamed: string[] = [];
  for (const folder of listAccepted(path)) {
    const { baseline, owner } = readManifest(folder) ?? {};
    const target = to
      ? resolve(nameBaseline(to, owner ?? ''))
      : baseline !== undefined && resolveFromRun(folder, baseline);
    if (acceptances.some((other) => other.target === target))
      throw new SetupError(
        `Two evals would share ${shortPath(String(target))}. Put {eval} in that path, or name one run.`,
      );
    if (target) acceptances.push(await planAcceptance(folder, target, add));
    else unnamed.push(`The eval of ${shortPath(folder)} names no baseline.`);
  }
  if (acceptances.length === 0)
    throw new SetupError(`${unnamed[0]} Give one with --to, as in --to evals/baseline.json.`);

  for (const { folder, target, files, replaced, lines } of acceptances) {
    const isSame = [...files].every(
      ([file, text]) => existsSync(file) && readFileSync(file, 'utf8') === text,
    );
    for (const [file, text] of files) writeAtomically(file, text);
    for (const file of replaced) if (!files.has(file)) rmSync(file);
    const { id } = readManifest(folder) ?? {};
    if (id) updateManifest({ folder, id }, { accepted: true });
    console.log(
      oneLine(
        `${shortPath(target)} ${add ? 'has gained' : 'is now'} the run ${shortPath(folder)}${isSame ? ', which changes nothing' : ''}:`,
      ),
    );
    for (const line of lines) console.log(`  ${line}`);
  }
  for (const line of unnamed) console.log(oneLine(line));
  return 0;
}
