export const byId = (id) => document.getElementById(id);

/** The `Report` of reporters/html/data.ts, without its texts. */
export const { runs, questions, holdsText } = JSON.parse(byId('report').textContent);

/** Children that are strings become text nodes, so that foreign text is never parsed as markup. */
export function element(tag, properties, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children);
  return node;
}

export const percent = (rate) => `${(rate * 100).toFixed(1)}%`;
export const range = (interval) => interval.map(percent).join(' to ');
export const whole = (number) => Math.round(number).toLocaleString('en-US');
export const counted = (count, noun) => `${whole(count)} ${noun}${count === 1 ? '' : 's'}`;

const COLOURS = ['#4477dd', '#e8832a', '#2aa174', '#d9557f', '#9068d8', '#21a5c4', '#b09a1c', '#8a8f98'];
export const colourOf = (index) => COLOURS[index % COLOURS.length];

/** Each status has a sign as well as a colour. */
export const SIGNS = { correct: '✓', wrong: '✗', unextracted: '?', truncated: '…', refused: '⊘', error: '!' };

/** A column head for each run, which may wrap after an underscore or a slash. */
export function runHeads() {
  return runs.map(({ name }) => {
    const parts = name.split(/(?<=[_/])/).flatMap((part) => [part, element('wbr')]);
    return element('th', { scope: 'col', className: 'run' }, ...parts);
  });
}

export function fillTable(table, heads, rows) {
  const cells = heads.map((head) =>
    typeof head === 'string' ? element('th', { scope: 'col' }, head) : head,
  );
  table.replaceChildren(element('thead', {}, element('tr', {}, ...cells)), element('tbody', {}, ...rows));
}
