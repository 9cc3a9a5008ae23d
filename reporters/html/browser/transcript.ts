import type { Answer, QuestionView } from '../data.ts';
import { byId, element, holdsText, runs, SIGNS } from './shared.ts';

const dialog = byId<HTMLDialogElement>('transcript');

/** What agents were told is long and much alike, so it starts folded. What they said starts open. */
function createBlock([label, index]: Answer['blocks'][number]): HTMLElement {
  const text: string = JSON.parse(byId(`text-${index}`).textContent);
  const told = /(^| · )(system|user|from .*)$/.test(label);
  const summary = element('summary', {}, label, element('span', { className: 'muted' }, text.slice(0, 160)));
  return element(
    'details',
    { open: !told, className: told ? 'told' : 'said' },
    summary,
    element('pre', {}, text),
  );
}

export function nameAnswer(cells: Answer[][], run: number, cell: Answer): string {
  return `${runs[run]?.name}${cells[run]?.length === 1 ? '' : `, repeat ${cell.repeat}`}`;
}

export function openTranscript(question: QuestionView, shown: Answer): void {
  const { id, domain, cells } = question;
  const tabs = cells.flatMap((repeats, run) =>
    repeats.map((cell) => {
      const properties = {
        className: `mark ${cell.status}`,
        ariaCurrent: String(cell === shown),
        onclick: () => openTranscript(question, cell),
      };
      return element('button', properties, `${SIGNS[cell.status]} ${nameAnswer(cells, run, cell)}`);
    }),
  );
  const absent = holdsText
    ? 'No text is stored for this answer.'
    : 'This report holds no question or reply text.';
  byId('title').textContent = [id, domain].filter(Boolean).join(' · ');
  byId('answers').replaceChildren(...tabs);
  byId('result').textContent = shown.outcome;
  byId('blocks').replaceChildren(...(shown.blocks.length > 0 ? shown.blocks.map(createBlock) : [absent]));
  if (!dialog.open) dialog.showModal();
  byId('blocks').scrollTop = 0;
  tabs[cells.flat().indexOf(shown)]?.focus();
}

byId('close').addEventListener('click', () => dialog.close());
dialog.addEventListener('click', ({ target }) => target === dialog && dialog.close());
