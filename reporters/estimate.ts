import { sumCosts } from '../src/core/chat.ts';
import type { Estimate } from '../src/engine/estimate.ts';
import { formatDollars } from '../src/results/format-numbers.ts';
import { formatCount, oneLine, printable } from '../src/util/text.ts';
import { alignColumns } from './columns.ts';

/** Prints a dry run to stderr. */
export function printEstimate({ parts, gate, maxCost }: Estimate): void {
  const total = sumCosts(parts.map(({ cost_usd }) => cost_usd));
  const rows = parts.map(({ name, cases, requests, prompt_tokens, completion_tokens, cost_usd }) => ({
    '': oneLine(name),
    cases: formatCount(cases),
    requests: formatCount(requests),
    'tokens in': formatCount(prompt_tokens),
    'tokens out': formatCount(completion_tokens),
    cost: formatDollars(cost_usd),
  }));
  const assumptions = new Set(parts.map(({ assumed }) => assumed));
  const lines = [
    'Dry run: the set-up is valid, and nothing was asked.',
    '',
    ...alignColumns(rows),
    '',
    total === null
      ? 'The cost is unknown. Give each model a price in models.'
      : `It should cost about ${formatDollars(total)}, less whatever the journal or a cache holds.`,
    ...(assumptions.size === 1 ? assumptions : parts.map(({ name, assumed }) => `${name}: ${assumed}`)),
    ...(total !== null && total > (maxCost ?? total)
      ? [`That is over maxCost (${formatDollars(maxCost)}), so it would stop unfinished.`]
      : []),
    ...(gate ? [`${gate} is set, and a dry run cannot judge it.`] : []),
  ];
  process.stderr.write(`\n${lines.map((line) => line && ` ${printable(line)}`).join('\n')}\n\n`);
}
