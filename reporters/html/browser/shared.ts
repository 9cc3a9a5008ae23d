import type { Status } from '../../../src/core/case-result.ts';
import { formatCount } from '../../../src/util/text.ts';
import type { Report } from '../data.ts';

export const byId = <T = HTMLElement>(id: string): T => document.getElementById(id) as T;

export const {
  runs,
  questions,
  pairs,
  history: timeline,
  holdsText,
  shortened,
}: Omit<Report, 'texts'> = JSON.parse(byId('report').textContent);

/** Children that are strings become text nodes, so that foreign text is never parsed as markup. */
export function element<Tag extends keyof HTMLElementTagNameMap>(
  tag: Tag,
  properties: Partial<HTMLElementTagNameMap[Tag]> = {},
  ...children: (Node | string)[]
): HTMLElementTagNameMap[Tag] {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children);
  return node;
}

export const formatWhole = (value: number): string => formatCount(Math.round(value));

const COLOURS = ['#4477dd', '#e8832a', '#2aa174', '#d9557f', '#9068d8', '#21a5c4', '#b09a1c', '#8a8f98'];
export const pickColour = (index: number): string => COLOURS[index % COLOURS.length] as string;

/** Each status has a sign as well as a colour. */
export const SIGNS: Record<Status, string> = {
  correct: '✓',
  wrong: '✗',
  unextracted: '?',
  truncated: '…',
  refused: '⊘',
  error: '!',
};

/** A column head for each run, which may wrap after an underscore or a slash. */
export function createRunHeads(): HTMLElement[] {
  return runs.map(({ name }) => {
    const parts = name.split(/(?<=[_/])/).flatMap((part) => [part, element('wbr')]);
    return element('th', { scope: 'col', className: 'run' }, ...parts);
  });
}

/** Each cell carries the name of its column, which a phone shows in place of the table's head. */
export function fillTable(id: string, heads: (HTMLElement | string)[], rows: HTMLElement[]): void {
  const cells = heads.map((head) =>
    typeof head === 'string' ? element('th', { scope: 'col' }, head) : head,
  );
  for (const row of byId(id).classList.contains('cards') ? rows : [])
    for (const [index, cell] of [...row.children].entries())
      cell.setAttribute('data-label', cells[index]?.textContent ?? '');
  byId(id).replaceChildren(element('thead', {}, element('tr', {}, ...cells)), element('tbody', {}, ...rows));
}
