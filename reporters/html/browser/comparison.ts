import type { PairView } from '../pairs.ts';
import { createCount } from './links.ts';
import { byId, element, fillTable, formatWhole, pairs, runs } from './shared.ts';
import { readState, setState, watchState } from './state.ts';

const TONES: Partial<Record<PairView['finding'], string>> = { better: 'pass', worse: 'fail' };

/** The place of the run that the others are set against. */
export function findChosen(): number {
  const place = runs.findIndex(({ name }) => name === readState('against'));
  return pairs[place] ? place : 0;
}

/** The lists of questions that set one run against the chosen one, by their names on the page. */
export const CHANGES = new Map(
  Object.entries({
    Lost: 'lost',
    Won: 'won',
    New: 'added',
    Removed: 'removed',
    Rewritten: 'rewritten',
  } as const).filter(
    ([, field], index) =>
      runs.length > 1 && (index < 2 || pairs.flat().some((pair) => pair[field].length > 0)),
  ),
);

function createPairRow(pair: PairView, name: string): HTMLElement {
  const cells = [
    element('span', { className: `verdict ${TONES[pair.finding] ?? ''}` }, pair.finding),
    pair.difference,
    pair.test,
    ...[...CHANGES].map(([outcome, field]) => createCount(pair[field], outcome, name)),
    formatWhole(pair.overlap),
  ];
  const head = element('th', { scope: 'row' }, name, element('small', {}, `Set-up changes: ${pair.changes}`));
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
    ['Run', 'Finding', 'Points (95% interval)', 'Two-sided test', ...CHANGES.keys(), 'Paired'],
    rows.toSpliced(chosen, 1),
  );
});
