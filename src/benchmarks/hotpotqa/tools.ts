import { z } from 'zod';
import type { Tool } from '../../core/chat.ts';
import type { OpenQuestion, TaskDefinition } from '../../tasks/definition.ts';
import { defineTool } from '../../tools/define-tool.ts';
import { openLiveWikipedia } from './live.ts';
import { openParagraphs } from './paragraphs.ts';
import type { Wikipedia } from './wikipedia.ts';

const LIVE_API = 'https://en.wikipedia.org/w/api.php';

/**
 * Questions share their paragraphs in blocks of this many rows, of which the first is the test split. No filter or
 * shard can then change what a search finds, and no index grows past a thousand paragraphs.
 */
const BLOCK = 100;

function defineTools(open: () => Wikipedia): Tool[] {
  let wikipedia: Wikipedia | undefined;
  const source = (): Wikipedia => (wikipedia ??= open());
  return [
    defineTool({
      name: 'wikipedia_search',
      description: 'Searches Wikipedia. Gives the title and first two sentences of each page found.',
      parameters: z.object({
        query: z.string().describe('the words to search for'),
        top_k: z.coerce.number().describe('how many pages to give, from 1 to 10').default(3),
      }),
      run: ({ query, top_k }, { signal }) => source().search(query, top_k, signal),
    }),
    defineTool({
      name: 'wikipedia_page',
      description: 'Gives up to 4,000 characters of the Wikipedia page with this title.',
      parameters: z.object({
        title: z.string().describe('the exact title'),
        offset: z.coerce.number().describe('the character to start at').default(0),
      }),
      run: ({ title, offset }, { signal }) => source().page(title, offset, signal),
    }),
  ];
}

const byData = new WeakMap<readonly OpenQuestion[], Map<OpenQuestion, Tool[]>>();

function assignBlocks(all: readonly OpenQuestion[]): Map<OpenQuestion, Tool[]> {
  const assigned = new Map<OpenQuestion, Tool[]>();
  for (let start = 0; start < all.length; start += BLOCK) {
    const block = all.slice(start, start + BLOCK);
    const tools = defineTools(() => openParagraphs(block.flatMap(({ meta }) => meta.context ?? [])));
    for (const question of block) assigned.set(question, tools);
  }
  return assigned;
}

function listParagraphTools(question: OpenQuestion, all: readonly OpenQuestion[]): Tool[] {
  if (!question.meta.context)
    throw new Error('it has no context paragraphs to search. Add them, or set wikipedia to live');
  if (!byData.has(all)) byData.set(all, assignBlocks(all));
  return byData.get(all)?.get(question) ?? [];
}

/** `source` is the `wikipedia` option. */
export function chooseTools(source = 'dataset'): Pick<TaskDefinition, 'tools' | 'about'> {
  if (source === 'dataset') return { tools: listParagraphTools, about: { wikipedia: 'dataset' } };
  // Opened now, so that a bad address is refused before any request is paid for.
  const wikipedia = openLiveWikipedia(source === 'live' ? LIVE_API : source);
  return { tools: defineTools(() => wikipedia), about: { wikipedia: 'live' } };
}
