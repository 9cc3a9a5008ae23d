import { byId, counted, element, fillTable, questions, runHeads, SIGNS, whole } from './shared.js';
import { answerName, openTranscript } from './transcript.js';

const PAGE = 500;

const isRight = (status) => status === 'correct';
// An outage is not a miss.
const isMiss = (status) => status !== 'correct' && status !== 'error';
const OUTCOMES = {
  'All outcomes': () => true,
  'Right in some, not in others': (statuses) => statuses.some(isRight) && statuses.some(isMiss),
  'Never right': (statuses) => !statuses.some(isRight) && statuses.some(isMiss),
  'Always right': (statuses) => statuses.every(isRight),
  ...Object.fromEntries(
    Object.keys(SIGNS)
      .slice(1)
      .map((status) => [`Any ${status}`, (statuses) => statuses.includes(status)]),
  ),
};

function questionRow(question) {
  const { id, domain, text, cells } = question;
  const head = element(
    'th',
    { scope: 'row' },
    element('code', {}, id),
    element('small', {}, [domain, text.slice(0, 120)].filter(Boolean).join(' · ')),
  );
  const columns = cells.map((repeats, run) => {
    const marks = repeats.map((cell) => {
      const title = `${id}, ${answerName(cells, run, cell)}: ${cell.outcome}`;
      const properties = {
        className: `mark ${cell.status}`,
        title,
        ariaLabel: title,
        onclick: () => openTranscript(question, cell),
      };
      return element('button', properties, `${SIGNS[cell.status]} ${cell.letter ?? ''}`);
    });
    return element('td', {}, ...marks);
  });
  return element('tr', {}, head, ...columns);
}

function drawGrid(most) {
  const search = byId('search').value.trim().toLowerCase();
  const wanted = byId('domain').value;
  const accepts = OUTCOMES[byId('outcome').value];
  const matching = questions.filter(
    ({ id, domain, text, cells }) =>
      (!wanted || domain === wanted) &&
      `${id}\n${text}`.toLowerCase().includes(search) &&
      accepts(cells.flat().map(({ status }) => status)),
  );
  fillTable(byId('grid'), ['Question', ...runHeads()], matching.slice(0, most).map(questionRow));
  byId('count').textContent = `${whole(matching.length)} of ${counted(questions.length, 'question')}`;
  Object.assign(byId('more'), { hidden: matching.length <= most, onclick: () => drawGrid(most + PAGE) });
}

const optionOf = (value) => element('option', { value }, value);
byId('domain').append(
  ...[...new Set(questions.map(({ domain }) => domain))].filter(Boolean).sort().map(optionOf),
);
byId('outcome').append(...Object.keys(OUTCOMES).map(optionOf));
for (const [status, sign] of Object.entries(SIGNS)) {
  byId('legend').append(element('span', { className: `mark ${status}` }, `${sign} ${status}`));
}
for (const id of ['search', 'domain', 'outcome']) byId(id).addEventListener('input', () => drawGrid(PAGE));
drawGrid(PAGE);
