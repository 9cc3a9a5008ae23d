import pLimit from 'p-limit';
import { runAbortable } from '../../util/abort.ts';
import { SetupError } from '../../util/errors.ts';
import { isHttpUrl } from '../../util/values.ts';
import { type Page, type Patience, type QueryResult, queryPages } from './mediawiki.ts';
import {
  clampTopK,
  formatDisambiguation,
  formatHits,
  formatMissingPage,
  formatMistake,
  formatPage,
  type Hit,
  type Wikipedia,
} from './wikipedia.ts';

const PATIENCE: Patience = { timeoutMs: 15_000, backOffMs: 2000 };
const MAX_IN_FLIGHT = 3;
// These are Wikipedia's own limits. Far beyond them it answers 414, which would pass for an outage.
const MAX_QUERY_CHARACTERS = 300;
const MAX_TITLE_BYTES = 255;
/** No title has these, and the API would read a bar as separating two. */
const NOT_IN_TITLES = /[|\p{Cc}]/u;

function toHit({ title, extract = '', pageprops }: Page): Hit {
  return { title, summary: pageprops?.disambiguation ? '[A disambiguation page.]' : extract };
}

/** The text of a disambiguation page has a line for each meaning, among headings and lines that lead in. */
function listMeanings(text: string): string[] {
  const lines = text.split('\n').map((line) => line.trim());
  return lines.filter((line) => line && !line.startsWith('==') && !line.endsWith(':'));
}

/** A wiki behind a MediaWiki action API, such as `https://en.wikipedia.org/w/api.php`. A call costs one request. */
export function openLiveWikipedia(apiUrl: string, patience: Patience = PATIENCE): Wikipedia {
  if (!isHttpUrl(apiUrl))
    throw new SetupError("Wikipedia's API address must be an http or https URL.", 'INVALID_OPTION');
  // A call keeps its place while it backs off, so a busy server gets fewer requests from all of them.
  const limit = pLimit(MAX_IN_FLIGHT);
  const ask = (parameters: Record<string, string>, signal?: AbortSignal): Promise<QueryResult> =>
    runAbortable(signal ? [signal] : [], (own) => limit(() => queryPages(apiUrl, parameters, patience, own)));
  return {
    async search(query, topK, signal) {
      const words = query.replace(/[\s\p{Cc}]+/gu, ' ').trim();
      if (!words) return formatHits(query, []);
      if ([...words].length > MAX_QUERY_CHARACTERS)
        return formatMistake(`a query may have at most ${MAX_QUERY_CHARACTERS} characters.`);
      const search = { generator: 'search', gsrsearch: words, gsrlimit: String(clampTopK(topK)) };
      // The API gives the text of several pages at once only for their introductions.
      const outcome = await ask({ ...search, exintro: '1', exsentences: '2', exlimit: 'max' }, signal);
      if ('refusal' in outcome) return formatMistake(outcome.refusal);
      return formatHits(query, outcome.pages.toSorted((a, b) => a.index - b.index).map(toHit));
    },
    async page(title, offset, signal) {
      const name = title.split('#', 1)[0]?.trim();
      if (!name || NOT_IN_TITLES.test(name) || Buffer.byteLength(name) > MAX_TITLE_BYTES)
        return formatMissingPage(title);
      const outcome = await ask({ titles: name, redirects: '1' }, signal);
      const page = 'pages' in outcome ? outcome.pages[0] : undefined;
      if (!page) return formatMissingPage(title);
      const { extract = '', pageprops } = page;
      if (pageprops?.disambiguation) return formatDisambiguation(page.title, listMeanings(extract));
      return formatPage(extract, offset);
    },
  };
}
