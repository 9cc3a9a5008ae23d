import { formatComparison } from '../../reporters/comparison.ts';
import { RESULTS_VERSION } from '../core/case-result.ts';
import { checkValue } from '../options/resolve.ts';
import { rate } from '../options/value-types.ts';
import { compareRuns } from '../results/comparison.ts';
import { formatDollars, formatPValue, formatThreshold, SIGNIFICANCE } from '../results/format-numbers.ts';
import { findCheapest, isNoWorse } from '../results/margin.ts';
import { type NamedRun, readNamedRuns } from '../results/names.ts';
import { coversData, withOurIds } from '../results/read.ts';
import { toComparisonSide } from '../results/sides.ts';
import { reaches } from '../results/statistics.ts';
import { holm } from '../results/statistics-paired.ts';
import { SetupError } from '../util/errors.ts';
import { oneLine, printable } from '../util/text.ts';

/** Which is the cheapest run that is shown to be no worse than the first? */
function judgeMargin(first: NamedRun, others: NamedRun[], margin: number): { figures: object; text: string } {
  const reference = toComparisonSide(first.name, first);
  const fit = others
    .filter(({ partial }) => !partial && !first.partial)
    .map((run) => toComparisonSide(run.name, run))
    .filter((side) => isNoWorse(reference, side, margin));
  const candidates = [reference, ...fit];
  const cheapest = findCheapest(candidates);
  const no_worse = fit.map(({ name }) => name);
  const unshown = others.map(({ name }) => name).filter((name) => !no_worse.includes(name));
  const unpriced = candidates.filter(({ cost }) => typeof cost !== 'number').map(({ name }) => name);
  const lines = [
    `Shown to be no worse than ${first.name} by more than ${formatThreshold(margin)} points: ${no_worse.join(', ') || 'none'}.`,
    unshown.length > 0 &&
      `Not shown: ${unshown.join(', ')}. Each is worse, or needs more questions or fewer errors to tell.`,
    cheapest
      ? `The cheapest that is no worse: ${cheapest.name}${typeof cheapest.cost === 'number' ? `, at ${formatDollars(cheapest.cost)} an answer` : ''}.`
      : `The cheapest is unknown, as ${unpriced.join(', ')} recorded no cost.`,
  ];
  const text = lines.flatMap((line) => (line ? oneLine(line) : [])).join('\n');
  return { figures: { margin, no_worse, cheapest: cheapest?.name ?? null }, text };
}

/** Sets each later run against the first. It reports and never gates, so a difference is still exit code 0. */
export async function compare(
  paths: string[],
  { json, margin: typed }: { json?: boolean; margin?: string },
): Promise<number> {
  const margin = typed === undefined ? undefined : checkValue(rate, '--margin', typed);
  const [first, ...others] = (await readNamedRuns(paths, { detail: false })).map(withOurIds) as [
    NamedRun,
    ...NamedRun[],
  ];
  if (others.length === 0) {
    throw new SetupError(
      'There is only one run to compare. Name two or more, or a folder with several models or topologies.',
    );
  }
  const pairs = others.map((run) => {
    const comparison = compareRuns(toComparisonSide(first.name, first), toComparisonSide(run.name, run));
    if (!coversData(first)) comparison.added = [];
    if (!coversData(run)) comparison.removed = [];
    // One run that met only errors must not hide the others.
    if (comparison.n_overlap > 0 || (comparison.n_shared > 0 && others.length > 1))
      return { run: run.name, partial: first.partial || run.partial, ...comparison };
    const rewritten =
      comparison.n_changed > 0 ? ` (${comparison.n_changed} kept their ids, but were rewritten)` : '';
    throw new SetupError(
      `No question was answered in both ${first.path} and ${run.path}${rewritten}. Compare runs on the same data.`,
    );
  });
  const adjusted = holm(pairs.map(({ p_two_sided }) => p_two_sided));
  const comparisons = pairs.map((pair, index) => {
    const p_holm = adjusted[index] ?? 1;
    return { ...pair, p_holm, significant: reaches(SIGNIFICANCE, p_holm) };
  });
  const choice = margin === undefined ? undefined : judgeMargin(first, others, margin);
  if (json) {
    console.log(
      printable(
        JSON.stringify({ format_version: RESULTS_VERSION, comparisons, ...choice?.figures }, null, 2),
      ),
    );
    return 0;
  }

  const sections = comparisons.map((comparison) => {
    const { run, partial, difference, p_two_sided, p_holm, significant } = comparison;
    if (comparison.n_overlap === 0)
      return oneLine(`${run}: errors leave no question that both it and ${first.name} answered`);
    const finding = significant
      ? `significantly ${difference < 0 ? 'worse' : 'better'}`
      : 'no significant difference';
    const correction = others.length > 1 ? `; ${formatPValue(p_holm)} after Holm's correction` : '';
    return [
      oneLine(`${run}: ${finding} (two-sided ${formatPValue(p_two_sided)}${correction})`),
      ...formatComparison(comparison),
      ...(partial ? ['One of the two is partial, so these figures may not hold for the whole run.'] : []),
    ].join('\n  ');
  });
  console.log([...sections, ...(choice ? [choice.text] : [])].join('\n\n'));
  return 0;
}
