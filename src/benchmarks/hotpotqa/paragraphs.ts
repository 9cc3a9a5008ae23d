import type MiniSearch from 'minisearch';
import {
  clampTopK,
  formatHits,
  formatMissingPage,
  formatPage,
  type Hit,
  type Wikipedia,
} from './wikipedia.ts';

/** A question's `context` column: two parallel lists. */
export interface Context {
  title: string[];
  sentences: string[][];
}

interface Paragraph extends Hit {
  text: string;
}

const ENTITY = /&(?:(amp|quot|apos|lt|gt|nbsp)|#(\d{1,7})|#x([\da-f]{1,6}));/gi;
const NAMED: Record<string, string> = { amp: '&', quot: '"', apos: "'", lt: '<', gt: '>', nbsp: ' ' };

/** The dataset's titles are escaped for HTML, as in "Simon &amp; Garfunkel". */
function decodeEntities(text: string): string {
  return text.replace(ENTITY, (entity: string, name?: string, decimal?: string, hex?: string) => {
    if (name) return NAMED[name.toLowerCase()] ?? entity;
    const point = Number(decimal ?? `0x${hex}`);
    return point <= 0x10ffff ? String.fromCodePoint(point) : entity;
  });
}

function plainTitle(title: string): string {
  return decodeEntities(title)
    .normalize('NFC')
    .replace(/[\s_]+/g, ' ')
    .trim();
}

/** Sorted by title, so that the order of the questions does not decide between equal hits. */
function pool(contexts: Context[]): Paragraph[] {
  const byTitle = new Map<string, Paragraph>();
  for (const context of contexts) {
    for (const [index, title] of context.title.map(plainTitle).entries()) {
      // Each sentence but the first brings its own leading space.
      const sentences = context.sentences[index] ?? [];
      if (!byTitle.has(title))
        byTitle.set(title, {
          title,
          summary: sentences.slice(0, 2).join(''),
          text: sentences.join('').trim(),
        });
    }
  }
  return [...byTitle.values()].sort((a, b) => (a.title < b.title ? -1 : 1));
}

async function buildIndex(paragraphs: Paragraph[]): Promise<MiniSearch> {
  const { default: Index } = await import('minisearch');
  const index = new Index({
    fields: ['title', 'text'],
    searchOptions: { boost: { title: 2 } },
    // Models often leave accents out.
    processTerm: (term) =>
      term
        .normalize('NFD')
        .replace(/[\u0300-\u036f]/g, '')
        .toLowerCase(),
  });
  index.addAll(paragraphs.map(({ title, text }, id) => ({ id, title, text })));
  return index;
}

/** A Wikipedia of the dataset's own paragraphs. The same paragraphs always give the same results. */
export function openParagraphs(contexts: Context[]): Wikipedia {
  const paragraphs = pool(contexts);
  let index: Promise<MiniSearch> | undefined;
  return {
    async search(query, topK) {
      index ??= buildIndex(paragraphs);
      const ranked = (await index)
        .search(decodeEntities(query))
        .sort((a, b) => b.score - a.score || a.id - b.id);
      const hits = ranked.slice(0, clampTopK(topK)).flatMap(({ id }) => paragraphs[id] ?? []);
      return formatHits(query, hits);
    },
    async page(title, offset) {
      const wanted = plainTitle(title);
      const lowerCase = wanted.toLowerCase();
      // Two titles may differ in case alone, so the exact one goes first.
      const found =
        paragraphs.find((paragraph) => paragraph.title === wanted) ??
        paragraphs.find((paragraph) => paragraph.title.toLowerCase() === lowerCase);
      return found ? formatPage(found.text, offset) : formatMissingPage(title);
    },
  };
}
