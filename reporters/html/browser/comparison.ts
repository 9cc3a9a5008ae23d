import type { PairView } from '../pairs.ts';
import { byId, element, fillTable, formatWhole, pairs, runs } from './shared.ts';
import { readState, setState, watchState } from './state.ts';

const TONES: Partial<Record<PairView['finding'], string>> = { better: 'pass', worse: 'fail' };

/** The place of the run that the others are set against. */
export function findChosen(): number {
  const place = runs.findIndex(({ name }) => name === readState('against'));
  return pairs[place] ? place : 0;
}

function createFilterButton(run: string, outcome: 'Lost' | 'Won', ids: string[]): HTMLElement | string {
  if (ids.length === 0) return '0';
  function onclick(): void {
    setState({ outcome, run, search: '', domain: '' });
    byId('questions').scrollIntoView();
  }
  return element(
    'button',
    { onclick, ariaLabel: `Show what ${run} ${outcome.toLowerCase()}` },
    formatWhole(ids.length),
  );
}

function createPairRow(pair: PairView, name: string): HTMLElement {
  const cells = [
    element('span', { className: `verdict ${TONES[pair.finding] ?? ''}` }, pair.finding),
    pair.difference,
    pair.test,
    createFilterButton(name, 'Lost', pair.lost),
    createFilterButton(name, 'Won', pair.won),
    formatWhole(pair.overlap),
  ];
  const head = element(
    'th',
    { scope: 'row' },
    name,
    element('small', { className: 'wrap' }, `Set-up changes: ${pair.changes}`),
  );
  return element('tr', {}, head, ...cells.map((cell) => element('td', {}, cell)));
}

const chooser = byId<HTMLSelectElement>('against');
chooser.append(...runs.slice(0, pairs.length).map(({ name }) => element('option', { value: name }, name)));
chooser.addEventListener('input', () => setState({ against: chooser.value }));
byId('comparison').hidden = runs.length < 2;

watchState(['against'], () => {
  const chosen = findChosen();
  chooser.selectedIndex = chosen;
  const rows = (pairs[chosen] ?? []).map((pair, index) => createPairRow(pair, runs[index]?.name ?? ''));
  fillTable(
    'pairs',
    ['Run', 'Finding', 'Points (95% interval)', 'Two-sided test', 'Lost', 'Won', 'Paired'],
    rows.toSpliced(chosen, 1),
  );
});
