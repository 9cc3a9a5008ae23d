import { expect, test } from 'vitest';
import { openParagraphs } from './paragraphs.ts';

const contextOf = (pages) => ({ title: Object.keys(pages), sentences: Object.values(pages) });
const NILE = ['It is a river.', ' It flows north.', ' Its delta is wide.'];
const contexts = [
  contextOf({ Nile: NILE, Cairo: ['It is on the Nile.'], 'Simon &amp; Garfunkel': ['They sang.'] }),
  contextOf({ Nile: NILE, Éire: ['An island.'], 'Red Meat': ['A comic.'], 'Red meat': ['A food.'] }),
];
const wikipedia = openParagraphs(contexts);

test('a search lists each title once with two sentences, and favours titles', async () => {
  expect(await wikipedia.search('nile', 3)).toBe(
    '- Nile: It is a river. It flows north.\n- Cairo: It is on the Nile.',
  );
  expect(await wikipedia.search('nile', 0)).toBe('- Nile: It is a river. It flows north.');
});

test.each([
  ['delta', '- Nile: It is a river. It flows north.'],
  ['eire', '- Éire: An island.'],
  ['Garfunkel', '- Simon & Garfunkel: They sang.'],
  ['constructor', '[No page matches "constructor".]'],
  [' ', '[No page matches "".]'],
])('searching for %j', async (query, result) => {
  expect(await wikipedia.search(query, 3)).toBe(result);
});

test('equal hits come in the order of their titles, ten at most', async () => {
  const many = [...'abcdefghijkl'].map((letter) => contextOf({ [letter]: ['Same.'] }));
  const result = await openParagraphs(many).search('same', 99);
  expect(result.match(/(?<=- )\w/g).join('')).toBe('abcdefghij');
  expect(await openParagraphs(many.toReversed()).search('same', 99)).toBe(result);
});

test.each([
  ['NILE', NILE.join('')],
  [' simon_&_garfunkel', 'They sang.'],
  ['Simon &amp; Garfunkel', 'They sang.'],
  ['Simon &#38; Garfunkel', 'They sang.'],
  ['&#xC9;ire', 'An island.'],
  ['Red Meat', 'A comic.'],
  ['Red meat', 'A food.'],
  ['&#9999999;', 'ERROR: no page is titled "&#9999999;". Search to find the exact title.'],
])('the page %j', async (title, result) => {
  expect(await wikipedia.page(title, 0)).toBe(result);
});

test('a page is read from its offset', async () => {
  expect(await wikipedia.page('Cairo', 6)).toBe('on the Nile.');
});

test('questions without paragraphs find nothing', async () => {
  expect(await openParagraphs([]).search('nile', 3)).toBe('[No page matches "nile".]');
});
