import {
  byId,
  colourOf,
  counted,
  element,
  fillTable,
  percent,
  questions,
  range,
  runHeads,
  runs,
  whole,
} from './shared.js';

const abouts = new Set(runs.map(({ about }) => about));
const sharedAbout = abouts.size === 1 ? [...abouts] : [];
byId('about').textContent = [
  ...sharedAbout,
  counted(runs.length, 'run'),
  counted(questions.length, 'question'),
]
  .filter(Boolean)
  .join(' · ');

function runRow(run, index) {
  const dot = element('span', { className: 'dot' });
  dot.style.background = colourOf(index);
  const about = abouts.size > 1 ? element('small', {}, run.about) : '';
  const verdict = element(
    'span',
    { className: `verdict ${run.verdict}`, title: run.reasons.join('\n') },
    run.verdict ?? '–',
  );
  const cells = [
    element('strong', {}, percent(run.accuracy), run.partial ? ' (partial)' : ''),
    range(run.accuracy_ci95),
    `${run.n_correct}/${run.n}`,
    whole(run.n_errors),
    run.tokens === null ? '–' : whole(run.tokens),
    run.seconds === null ? '–' : `${whole(run.seconds)} s`,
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
  'Errors',
  'Tokens per answer',
  'Time',
  'Verdict',
];
fillTable(byId('runs'), RUN_HEADS, runs.map(runRow));

function domainCell(figures) {
  if (!figures) return element('td', {}, '–');
  const { accuracy, accuracy_ci95, n_correct, n } = figures;
  const title = `95% interval ${range(accuracy_ci95)}`;
  const cell = element(
    'td',
    { className: 'heat', title },
    percent(accuracy),
    element('small', {}, `${n_correct}/${n}`),
  );
  cell.style.setProperty('--heat', accuracy ** 2);
  return cell;
}

const domainsByRun = runs.map(({ domains }) => new Map(domains));
const domainRows = [...new Set(domainsByRun.flatMap((domains) => [...domains.keys()]))]
  .sort()
  .map((domain) => {
    const cells = domainsByRun.map((domains) => domainCell(domains.get(domain)));
    return element('tr', {}, element('th', { scope: 'row' }, domain), ...cells);
  });
fillTable(byId('domains'), ['Domain', ...runHeads()], domainRows);
byId('by-domain').hidden = domainRows.length === 0;
