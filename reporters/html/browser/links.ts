import { byId, element, formatWhole, questions, runs } from './shared.ts';
import { readState, setState, watchState } from './state.ts';
import { listAnswers } from './transcript.ts';

/** A count that lists its questions in the grid, and moves the focus there. */
export function createCount(ids: string[], outcome: string, run: string, word = ''): HTMLElement | string {
  const count = `${formatWhole(ids.length)} ${word}`.trim();
  if (ids.length === 0) return count;
  function onclick(): void {
    setState({ outcome, run, search: '', domain: '' });
    const column = runs.findIndex(({ name }) => name === run) + 1;
    const marks = byId('grid').querySelector('tbody tr');
    (marks?.children[column]?.querySelector('button') ?? marks?.querySelector('button'))?.focus();
    byId('questions').scrollIntoView();
  }
  return element('button', { onclick, ariaLabel: `${outcome} in ${run}: list ${count}` }, count);
}

// A link may have been made for a report of other runs.
watchState(['against', 'run', 'open', 'answer', 'beside'], () => {
  const question = questions.find(({ id }) => id === readState('open'));
  const known = (items: { name: string }[]): string[] => items.map(({ name }) => name);
  const answers = known(question ? listAnswers(question) : []);
  const names = {
    against: known(runs),
    run: known(runs),
    open: [question?.id],
    answer: answers,
    beside: answers,
  };
  const missing = (
    question ? (['against', 'run', 'answer', 'beside'] as const) : (['against', 'run', 'open'] as const)
  )
    .filter((key) => readState(key) && !names[key].includes(readState(key)))
    .map((key) => `"${readState(key)}"`);
  byId('missing').hidden = missing.length === 0;
  byId('missing').textContent = `The link names ${missing.join(' and ')}, which this report does not hold.`;
});
