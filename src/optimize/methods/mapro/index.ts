import { type Method, type ScoredRollout, type Search, TEAM_FAMILIES } from '../../method.ts';
import { batchSampler, meanScore, sample } from '../../sampling.ts';
import { findFlowLack } from '../../team-graph.ts';
import { assignPrompts, type JudgeExample } from './judge.ts';
import { firstPools, nextPools } from './pools.ts';

/** Every assignment is scored under this step, so they are paired, and one that comes up again is free. */
const STEP = 'train';
const CONTEXTS = 3;

async function optimize(search: Search): Promise<string> {
  const random = search.random('mapro');
  const panel = sample(search.train, Math.max(1, Math.floor(search.budget / 5)), random);
  const rounds = Math.floor(search.budget / panel.length) - 1;
  const patience = Math.max(3, Math.ceil(rounds / 2), 2 * search.team.roles.length);
  const nextBatch = batchSampler([...panel.keys()], random);
  const examples: JudgeExample[] = [];

  let best = { prompts: search.seedPrompts, runs: await search.run(search.seedPrompts, panel, STEP) };
  let previous = meanScore(best.runs);
  let stalled = 0;
  search.adopt(best.prompts, previous);

  for (let round = 0; round < rounds; round++) {
    const failures = best.runs.filter(({ score }) => score === 0);
    if (failures.length === 0) return 'perfect_score';
    if (stalled === patience) return 'patience';
    const pools = await (round === 0
      ? firstPools(search)
      : nextPools(search, best, sample(failures, CONTEXTS, random), round));
    const contexts = nextBatch(CONTEXTS).map((index) => best.runs[index] as ScoredRollout);
    const { prompts, examplesAt } = await assignPrompts(search, {
      pools,
      runs: contexts,
      examples,
      step: `round/${round}`,
    });

    const runs = await search.run(prompts, panel, STEP);
    const accuracy = meanScore(runs);
    const better = accuracy > meanScore(best.runs);
    if (better) best = { prompts, runs };
    (better ? search.adopt : search.log)(prompts, accuracy);
    examples.push(...examplesAt(accuracy));
    stalled = accuracy > previous ? 0 : stalled + 1;
    previous = accuracy;
  }
  return search.remaining() < panel.length ? 'budget' : 'max_iters';
}

/**
 * Picks all roles' prompts jointly, as the most probable assignment under a judge's node and edge scores. The rows
 * that it probes change from round to round, where the reference always probes the same three.
 */
export const method: Method = {
  grid: TEAM_FAMILIES,
  findLack: findFlowLack,
  reflects: true,
  optimize,
};
