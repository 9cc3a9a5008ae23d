import { counted, grouped, listed, oneLine, percent } from '../src/core/text.ts';
import type { Verdict } from '../src/results/gate.ts';
import type { Summary } from '../src/results/summary.ts';
import { comparisonLines, range } from '../src/results/wording.ts';

/** Gravest first. */
const BADGES: Record<Verdict, string> = {
  fail: '❌ fail',
  inconclusive: '⚠️ inconclusive',
  pass: '✅ pass',
  ungated: '➖ ungated',
};

/** Ids, domains and names are foreign text. An underscore inside a word is no markup, and stays searchable. */
function escaped(text: string): string {
  return oneLine(text).replace(/[\\`*[\]<>|~&$@#]|(?<![a-z\d])_|_(?![a-z\d])|:(?=\S)|(?<=www)\./gi, '\\$&');
}

function tableRow(cells: (string | number)[]): string {
  return `| ${cells.join(' | ')} |`;
}

function rowOf(summary: Summary): string {
  const { setup, verdict, accuracy, partial, n, n_correct, by_status } = summary;
  return tableRow([
    escaped(setup.topology),
    BADGES[verdict],
    `**${percent(accuracy)}**${partial ? ' (partial)' : ''}`,
    range(summary.accuracy_ci95),
    `${n_correct}/${n}`,
    by_status.unextracted,
    by_status.truncated,
    by_status.refused,
    by_status.error,
    grouped(summary.total_tokens),
  ]);
}

function detailsOf({ reasons, baseline, by_domain }: Summary): string {
  const domains = Object.entries(by_domain).map(([name, { n, n_correct }]) => `${name} ${n_correct}/${n}`);
  const lines = [
    ...reasons,
    ...(baseline ? comparisonLines(baseline, 20) : []),
    `By domain: ${listed(domains)}`,
  ];
  return lines.map((line) => `- ${escaped(line)}`).join('\n');
}

/** With several topologies, those that need no attention are folded, which keeps it to one screen. */
function sectionOf(summary: Summary): string {
  const open = summary.verdict === 'fail' || summary.verdict === 'inconclusive' ? ' open' : '';
  const name = oneLine(summary.setup.topology).replace(
    /[&<>]/g,
    (character) => `&#${character.charCodeAt(0)};`,
  );
  return `<details${open}><summary>${name}: ${summary.verdict}</summary>\n\n${detailsOf(summary)}\n\n</details>`;
}

/** One run's topologies, for a CI job's summary page. It holds ids and domains, never question text. */
export function markdownSummary(summaries: Summary[]): string {
  const [first] = summaries;
  if (!first) return '';
  const { setup, demo, n_selected, n_available } = first;
  const gravest = Object.entries(BADGES).find(([name]) => summaries.some(({ verdict }) => verdict === name));
  const facts = [
    `Model: ${escaped(setup.model)}${demo ? ' (the demo)' : ''}`,
    `${n_selected} of ${counted(n_available, 'question')}`,
    ...(setup.repeats > 1 ? [`${setup.repeats} repeats`] : []),
  ];
  const table = [
    '| Topology | Verdict | Accuracy | 95% interval | Correct | No letter | Truncated | Refused | Errors | Tokens |',
    '|---|---|--:|--:|--:|--:|--:|--:|--:|--:|',
    ...summaries.map(rowOf),
  ];
  const details = summaries.length === 1 ? [detailsOf(first)] : summaries.map(sectionOf);
  const heading = `### ${escaped(setup.data)}: ${gravest?.[1]}`;
  return `${[heading, facts.join(' · '), table.join('\n'), ...details].join('\n\n')}\n\n`;
}
