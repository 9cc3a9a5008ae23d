import { mean } from '../../../results/statistics.ts';
import { hashJson } from '../../../util/hash.ts';
import { formatCase, introduceRole, paragraphs } from '../../feedback.ts';
import {
  type Example,
  FAMILIES,
  MAX_EMPTY_PROPOSALS,
  type Method,
  type Prompts,
  type Search,
} from '../../method.ts';
import { batchSampler, meanScore, sample } from '../../sampling.ts';
import { type Candidate, findMerge, mergeRows } from './merge.ts';
import { drawParent, findNonDominated } from './pareto.ts';

/** All candidates are validated under this step, so they are paired, and a merge's audition is not paid twice. */
const STEP = 'validation';
const MOST_MERGES = 5;

const TASK =
  'Work out why the team succeeded or failed in these cases. Then write a better prompt for this role: keep what works, and add the subject knowledge and the reusable strategies that would have prevented the failures.';

async function optimize(search: Search): Promise<string> {
  const { budget, team } = search;
  const panel = sample(search.validation, Math.max(1, Math.floor(budget / 6)), search.random('panel'));
  const minibatch = Math.min(3, search.train.length);
  const affordable = (): boolean => search.remaining() >= 2 * minibatch + panel.length;
  const random = search.random('gepa');
  const nextBatch = batchSampler(search.train, search.random('minibatches'));
  const pool: Candidate[] = [];
  const merges = { tried: new Set<string>(), accepted: 0 };
  let bestScore = -1;
  let emptyProposals = 0;

  const isNew = (prompts: Prompts): boolean =>
    pool.every((known) => hashJson(known.prompts) !== hashJson(prompts));

  async function admit(prompts: Prompts, parents: Candidate[]): Promise<void> {
    const runs = await search.run(prompts, panel, STEP);
    pool.push({
      prompts,
      scores: runs.map(({ score }) => score),
      ancestors: new Set(parents.flatMap((parent) => [parent, ...parent.ancestors])),
      turn: Math.max(0, ...parents.map(({ turn }) => turn)),
    });
    const score = meanScore(runs);
    (score > bestScore ? search.adopt : search.log)(prompts, score);
    bestScore = Math.max(bestScore, score);
  }

  /** Whether there was a merge to evaluate. */
  async function merge(survivors: Candidate[]): Promise<boolean> {
    const found = findMerge(survivors, merges.tried, random);
    if (!found || !isNew(found.prompts)) return false;
    const { parents, prompts } = found;
    const rows = mergeRows(parents, random);
    const audition = rows.map((row) => panel[row] as Example);
    const score = meanScore(await search.run(prompts, audition, STEP));
    if (parents.every(({ scores }) => score >= mean(rows.map((row) => scores[row] as number)))) {
      merges.accepted++;
      await admit(prompts, parents);
    }
    return true;
  }

  /** Whether the child joined the pool. */
  async function mutate(parent: Candidate, step: string): Promise<boolean> {
    const rows = nextBatch(minibatch);
    const before = await search.run(parent.prompts, rows, step);
    if (meanScore(before) === 1) return false;
    const role = team.roles[parent.turn++ % team.roles.length] as string;
    const cases = before.map((run) => formatCase(run, role));
    const request = paragraphs(introduceRole(team, role, parent.prompts[role] as string), ...cases, TASK);
    const [text] = await search.propose(request, { step });
    emptyProposals = text ? 0 : emptyProposals + 1;
    const child = text && { ...parent.prompts, [role]: text };
    if (!child || !isNew(child)) return false;
    if (meanScore(await search.run(child, rows, step)) <= meanScore(before)) return false;
    await admit(child, [parent]);
    return true;
  }

  await admit(search.seedPrompts, []);
  let mergeDue = false;
  for (let iteration = 0; bestScore < 1; iteration++) {
    if (emptyProposals === MAX_EMPTY_PROPOSALS) return 'no_proposals';
    if (!affordable()) return 'rollout_budget_spent';
    const survivors = findNonDominated(pool);
    const merged: boolean = mergeDue && merges.accepted < MOST_MERGES && (await merge([...survivors.keys()]));
    mergeDue = !merged && (await mutate(drawParent(survivors, random), `iteration/${iteration}`));
  }
  return 'perfect_score';
}

/**
 * Evolves a pool by reflecting on failures, drawing parents from the per-question Pareto fronts. A child joins if it
 * beats its parent on three train rows. There is no stop for a plateau, which would leave the budget unused.
 */
export const method: Method = { grid: FAMILIES, reflects: true, optimize };
