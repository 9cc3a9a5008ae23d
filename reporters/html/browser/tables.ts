import { formatDollars, formatInterval } from '../../../src/results/format-numbers.ts';
import type { Accuracy } from '../../../src/results/metrics.ts';
import { formatPercent, pluralize } from '../../../src/util/text.ts';
import type { Check } from '../checks.ts';
import type { RunView } from '../data.ts';
import { createCount } from './links.ts';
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

function createRunRow(run: RunView, index: number): HTMLElement {
  const dot = element('span', { className: 'dot' });
  dot.style.background = pickColour(index);
  const about = element(
    'small',
    {},
    [abouts.size > 1 && run.about, run.selection].filter(Boolean).join(' · '),
  );
  const when = [
    run.commit && `commit ${run.commit.slice(0, 7)}`,
    run.createdAt && `${run.createdAt.slice(0, 16).replace('T', ' ')} UTC`,
  ];
  const origin = element('small', { title: run.commit ?? '' }, when.filter(Boolean).join(' · '));
  const sideCosts = run.sideCosts.map(([role, dollars]) =>
    element('small', { className: 'muted' }, `${role} ${formatDollars(dollars)}`),
  );
  const verdict = element('span', { className: `verdict ${run.verdict}` }, run.verdict ?? '–');
  const cells = [
    element('strong', {}, formatPercent(run.accuracy), run.partial ? ' (partial)' : ''),
    formatInterval(run.accuracy_ci95),
    `${run.n_correct}/${run.n}`,
    formatWhole(run.n_errors),
    run.tokens === null ? '–' : formatWhole(run.tokens),
    formatDollars(run.answerCost),
    element('span', {}, formatDollars(run.cost), ...sideCosts),
    run.seconds === null ? '–' : `${formatWhole(run.seconds)} s`,
    verdict,
  ];
  return element(
    'tr',
    {},
    element('th', { scope: 'row' }, dot, run.name, about, origin),
    ...cells.map((cell) => element('td', {}, cell)),
  );
}

const RUN_HEADS = [
  'Run',
  'Accuracy',
  '95% interval',
  'Correct',
  'Errors',
  'Tokens per answer',
  'Cost per answer',
  'Whole bill',
  'Time',
  'Verdict',
];
fillTable('runs', RUN_HEADS, runs.map(createRunRow));

function createReasons({ name, reasons, baseline }: RunView): HTMLElement {
  const [headline, ...lines] = baseline;
  const changes = headline
    ? element('details', {}, element('summary', {}, headline), ...lines.map((line) => element('p', {}, line)))
    : '';
  return element('li', {}, element('strong', {}, name), ` ${reasons.join(' ')}`, changes);
}

byId('reasons').append(...runs.filter(({ verdict }) => verdict && verdict !== 'ungated').map(createReasons));

function createCheckCell(check: Check | undefined, run: string): HTMLElement {
  if (!check) return element('td', {}, '–');
  const { figure, note = '', list } = check;
  const count = list ? element('small', {}, createCount(list.ids, list.name, run, list.word)) : '';
  return element(
    'td',
    {},
    element('strong', {}, figure),
    element('small', { className: 'muted' }, note),
    count,
  );
}

const checkRows = [...new Set(runs.flatMap(({ checks }) => checks.map(({ label }) => label)))].map(
  (label) => {
    const cells = runs.map(({ checks, name }) =>
      createCheckCell(
        checks.find((check) => check.label === label),
        name,
      ),
    );
    return element('tr', {}, element('th', { scope: 'row' }, label), ...cells);
  },
);
fillTable('checks', ['Figure', ...createRunHeads()], checkRows);
byId('by-check').hidden = checkRows.length === 0;

function createDomainCell(figures: Accuracy | undefined): HTMLElement {
  if (!figures) return element('td', {}, '–');
  const { accuracy, accuracy_ci95, n_correct, n, n_errors } = figures;
  const title = `95% interval ${formatInterval(accuracy_ci95)}`;
  const cell = element(
    'td',
    { className: 'heat', title },
    formatPercent(accuracy),
    element('small', {}, `${n_correct}/${n}${n_errors > 0 ? `, ${pluralize(n_errors, 'error')}` : ''}`),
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
