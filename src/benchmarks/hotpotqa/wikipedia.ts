// What the model reads from either source. Its own mistakes are ordinary results, so that it can try again.

const PAGE_CHARACTERS = 4000;
const MAX_HITS = 10;
const MAX_MEANINGS = 5;
const MAX_QUOTED = 200;

/** Both methods reject only when the source has failed, which must not be scored as a wrong answer. */
export interface Wikipedia {
  /** A line for each of the best `topK` pages, which is held between 1 and 10. */
  search(query: string, topK: number, signal?: AbortSignal): Promise<string>;
  /** 4,000 characters of a page, from `offset` on. */
  page(title: string, offset: number, signal?: AbortSignal): Promise<string>;
}

export interface Hit {
  title: string;
  /** The page's first two sentences. */
  summary: string;
}

function singleSpaced(text: string): string {
  return text.replace(/\s+/g, ' ').trim();
}

function quote(text: string): string {
  const characters = [...singleSpaced(text)];
  return `"${characters.slice(0, MAX_QUOTED).join('')}${characters.length > MAX_QUOTED ? '...' : ''}"`;
}

export function clampTopK(topK: number): number {
  return Math.min(MAX_HITS, Math.max(1, Math.trunc(topK) || 1));
}

export function formatHits(query: string, hits: Hit[]): string {
  if (hits.length === 0) return `[No page matches ${quote(query)}.]`;
  return hits.map(({ title, summary }) => singleSpaced(`- ${title}: ${summary}`)).join('\n');
}

export function formatMistake(reason: string): string {
  return `ERROR: ${singleSpaced(reason)}`;
}

export function formatMissingPage(title: string): string {
  return formatMistake(`no page is titled ${quote(title)}. Search to find the exact title.`);
}

export function formatDisambiguation(title: string, meanings: string[]): string {
  const listed = meanings.slice(0, MAX_MEANINGS).map(quote).join(', ');
  const advice = listed ? `It lists ${listed}.` : 'Search to find the exact title.';
  return formatMistake(`${quote(title)} is a disambiguation page. ${advice}`);
}

export function formatPage(text: string, offset: number): string {
  // Counting code points never cuts a surrogate pair, half of which servers refuse.
  const characters = [...text];
  const { length } = characters;
  if (length === 0) return '[The page has no text.]';
  const start = Math.max(0, Math.trunc(offset) || 0);
  if (start >= length)
    return formatMistake(`offset ${start} is past the end of the page, which has ${length} characters.`);
  const end = start + PAGE_CHARACTERS;
  const part = characters.slice(start, end).join('');
  return end < length ? `${part}\n[The page has ${length} characters. To read on, use offset ${end}.]` : part;
}
