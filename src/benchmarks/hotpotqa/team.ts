import { type Roster, selectMembers } from '../../core/roster.ts';

const DECOMPOSE = 'split the question into one to three simpler ones';
const SEARCH = 'gather the titles of pages that may hold the facts';
const DISAMBIGUATE = 'settle on one page title for each entity';
const RETRIEVE = 'quote the facts that bear on the question, without answering it';
const FILTER = 'keep only the relevant facts, each with its source';
const REASON = 'chain the facts together, without giving the answer line';
const CITE = 'tie each claim to its evidence';
const WRITE = 'write the answer line';
const SIMPLIFY = 'reduce the answer to its shortest form';

// biome-ignore format: one member a line reads as the table that it is
const STAGES = [
  { role: 'query_decomposer', from: 8, duty: DECOMPOSE, withoutTaskTools: true },
  { role: 'planner', from: 4, duty: 'name the entities, and the pages to read in order', withoutTaskTools: true },
  { role: 'searcher', from: 8, duty: SEARCH },
  { role: 'entity_disambiguator', from: 10, duty: DISAMBIGUATE },
  { role: 'retriever', from: 2, duty: RETRIEVE },
  { role: 'evidence_filter', from: 8, duty: FILTER, withoutTaskTools: true },
  { role: 'reasoner', from: 4, duty: REASON, withoutTaskTools: true },
  { role: 'citation_compiler', from: 8, duty: CITE, withoutTaskTools: true },
  { role: 'writer', from: 2, duty: WRITE, withoutTaskTools: true, answers: true },
  { role: 'answer_simplifier', from: 10, duty: SIMPLIFY, withoutTaskTools: true },
];

// biome-ignore format: as above
const WORKERS = [
  { role: 'retriever_worker', from: 2, duty: RETRIEVE },
  { role: 'reasoner_worker', from: 4, duty: REASON },
  { role: 'writer_worker', from: 4, duty: WRITE, answers: true },
  { role: 'query_decomposer_worker', from: 8, duty: DECOMPOSE, withoutTaskTools: true },
  { role: 'searcher_worker', from: 8, duty: SEARCH },
  { role: 'evidence_filter_worker', from: 8, duty: FILTER, withoutTaskTools: true },
  { role: 'citation_worker', from: 8, duty: CITE, withoutTaskTools: true },
  { role: 'entity_disambiguator_worker', from: 10, duty: DISAMBIGUATE },
  { role: 'answer_simplifier_worker', from: 10, duty: SIMPLIFY, withoutTaskTools: true },
];

export function team(size: number): Roster {
  const [stages, workers] = [selectMembers(STAGES, size), selectMembers(WORKERS, size)];
  return { stages, workers, turnCap: size > 2 ? 18 : 9, replicaRequests: 10 };
}
