import { execFileSync } from 'node:child_process';
import { existsSync, mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { basename, join, relative } from 'node:path';
import { findPart } from '../results/baseline.ts';
import { type Comparison, compareRuns } from '../results/comparison.ts';
import type { PartKey } from '../results/parts.ts';
import { readRuns } from '../results/read.ts';
import { type ComparisonSide, toComparisonSide } from '../results/sides.ts';
import { SetupError } from '../util/errors.ts';
import { writeAtomically } from '../util/files.ts';
import { oneLine } from '../util/text.ts';

/**
 * How a baseline has changed since the git commit `ref`. A pull request that changes its baseline is compared with
 * itself, so this is all that shows what it gives up. Undefined where the baseline is the same.
 */
export async function compareWithRef(
  { root, ref, path }: { root: string; ref: string; path: string },
  part: PartKey,
  now: ComparisonSide,
): Promise<Comparison | undefined> {
  const git = (...args: string[]): Buffer =>
    execFileSync('git', args, { cwd: root, stdio: 'pipe', maxBuffer: 1e9 });
  let commit: string;
  try {
    commit = String(git('rev-parse', '--verify', '--end-of-options', `${ref}^{commit}`)).trim();
  } catch (error) {
    throw new SetupError(
      oneLine(`baseRef: git knows no commit ${ref} here. Fetch it first.`),
      'INVALID_OPTION',
      error,
    );
  }
  const folder = mkdtempSync(join(tmpdir(), 'proctor-base-'));
  try {
    const copy = join(folder, basename(path));
    for (const file of String(git('ls-tree', '-rz', '--name-only', commit, '--', path))
      .split('\0')
      .filter(Boolean))
      writeAtomically(join(copy, relative(path, join(root, file))), [git('show', `${commit}:./${file}`)]);
    const earlier = existsSync(copy) && findPart(await readRuns(copy, { detail: false }), part);
    if (!earlier)
      return compareRuns(
        { name: `${ref}, where this baseline is missing`, setup: now.setup, questions: [] },
        now,
      );
    const before = toComparisonSide(ref, earlier);
    const [was, is] = [before, now].map((side) => JSON.stringify({ ...side, name: '' }, withMaps));
    return was === is ? undefined : compareRuns(before, now);
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}

function withMaps(_key: string, value: unknown): unknown {
  return value instanceof Map ? [...value] : value;
}
