import { formatDollars, formatInterval, formatScore } from '../../../src/results/format-numbers.ts';
import type { Accuracy } from '../../../src/results/metrics.ts';
import { formatPercent, pluralize } from '../../../src/util/text.ts';
import type { RunView } from '../data.ts';
import {
  byId,
  createRunHeads,
  element,
  fillTable,
  formatWhole,
  pickColour,
  questions,
  runs,
  shortened,
} from './shared.ts';

const abouts = new Set(runs.map(({ about }) => about));
const sharedAbout = abouts.size === 1 ? [...abouts] : [];
byId('about').textContent = [
  ...sharedAbout,
  pluralize(runs.length, 'run'),
  pluralize(questions.length, 'question'),
  shortened && 'long transcripts are shortened: proctor show prints one whole',
]
  .filter(Boolean)
  .join(' · ');

const scorers = [...new Set(runs.flatMap(({ means }) => means.map(([name]) => name)))];

function createMean({ means }: RunView, scorer: string): HTMLElement | string {
  const { mean, ci95 } = new Map(means).get(scorer) ?? {};
  if (mean === undefined || !ci95) return '–';
  return element(
    'span',
    {},
    formatScore(mean),
    element('small', {}, ci95.map((end) => formatScore(end)).join(' to ')),
  );
}

function createRunRow(run: RunView, index: number): HTMLElement {
  const dot = element('span', { className: 'dot' });
  dot.style.background = pickColour(index);
  const about = abouts.size > 1 ? element('small', {}, run.about) : '';
  const verdict = element('span', { className: `verdict ${run.verdict}` }, run.verdict ?? '–');
  const cells = [
    element('strong', {}, formatPercent(run.accuracy), run.partial ? ' (partial)' : ''),
    formatInterval(run.accuracy_ci95),
    `${run.n_correct}/${run.n}`,
    ...scorers.map((scorer) => createMean(run, scorer)),
    formatWhole(run.n_errors),
    run.tokens === null ? '–' : formatWhole(run.tokens),
    formatDollars(run.cost),
    run.seconds === null ? '–' : `${formatWhole(run.seconds)} s`,
    verdict,
  ];
  return element(
    'tr',
    {},
    element('th', { scope: 'row' }, dot, run.name, about),
    ...cells.map((cell) => element('td', {}, cell)),
  );
}

const RUN_HEADS = [
  'Run',
  'Accuracy',
  '95% interval',
  'Correct',
  ...scorers.map((scorer) => `Mean ${scorer}`),
  'Errors',
  'Tokens per answer',
  'Cost',
  'Time',
  'Verdict',
];
fillTable('runs', RUN_HEADS, runs.map(createRunRow));

const gated = runs.filter(({ verdict }) => verdict && verdict !== 'ungated');
byId('reasons').append(
  ...gated.map(({ name, reasons }) =>
    element('li', {}, element('strong', {}, name), ` ${reasons.join(' ')}`),
  ),
);

function createDomainCell(figures: Accuracy | undefined): HTMLElement {
  if (!figures) return element('td', {}, '–');
  const { accuracy, accuracy_ci95, n_correct, n } = figures;
  const title = `95% interval ${formatInterval(accuracy_ci95)}`;
  const cell = element(
    'td',
    { className: 'heat', title },
    formatPercent(accuracy),
    element('small', {}, `${n_correct}/${n}`),
  );
  cell.style.setProperty('--heat', String(accuracy ** 2));
  return cell;
}

const domainsByRun = runs.map(({ domains }) => new Map(domains));
const domainRows = [...new Set(domainsByRun.flatMap((domains) => [...domains.keys()]))]
  .sort()
  .map((domain) => {
    const cells = domainsByRun.map((domains) => createDomainCell(domains.get(domain)));
    return element('tr', {}, element('th', { scope: 'row' }, domain), ...cells);
  });
fillTable('domains', ['Domain', ...createRunHeads()], domainRows);
byId('by-domain').hidden = domainRows.length === 0;
