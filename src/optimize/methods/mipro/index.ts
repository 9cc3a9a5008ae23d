import { paragraphs } from '../../feedback.ts';
import { type Example, FAMILIES, type Method, type Prompts, type Search } from '../../method.ts';
import { batchSampler, clamp, maxBy, meanScore, sample } from '../../sampling.ts';
import { bootstrap, demoSets, proposeInstructions, renderDemos } from './candidates.ts';
import { type Observation, type Point, suggest } from './tpe.ts';

/** All candidates run under this step, so they are paired, and a full evaluation pays only for the rows it adds. */
const STEP = 'validation';
const CANDIDATES_PER_FULL_EVALUATION = 6;

interface Candidate extends Observation {
  /** Whether its score is from the whole panel. */
  full: boolean;
}

async function optimize(search: Search): Promise<string> {
  const { budget, team } = search;
  const panel = sample(search.validation, Math.max(1, Math.floor(budget / 6)), search.random('panel'));
  const minibatch = Math.min(panel.length, clamp(Math.round(budget / 50), 2, 12));
  const options = clamp(Math.round(budget / 100), 3, 6);
  if (budget < 3 * panel.length) return 'rollout_budget_spent';

  const baseline = await search.run(search.seedPrompts, panel, STEP);
  const seedScore = meanScore(baseline);
  search.adopt(search.seedPrompts, seedScore);
  if (seedScore === 1) return 'perfect_score';
  const runs = await bootstrap(search, 2 * options, Math.ceil(budget / 12));
  const sets = demoSets(search, runs, options);
  const instructions = await proposeInstructions(search, sets, runs);
  // Two variables for each role: its instruction, and its demos.
  const variables = team.roles.flatMap((role, index) => [
    instructions[index] as string[],
    [...new Set(sets.map((set) => renderDemos(set, role)))],
  ]);

  function promptsAt(point: Point): Prompts {
    const texts = point.map((option, variable) => variables[variable]?.[option]);
    return Object.fromEntries(
      team.roles.map((role, i) => [role, paragraphs(texts[2 * i], texts[2 * i + 1])]),
    );
  }

  let best: Candidate = { point: variables.map(() => 0), score: seedScore, full: true };
  const candidates = [best];

  /** A minibatch is scored by its gain over the seed on the same rows, so that easy rows flatter nobody. */
  async function measure(candidate: Candidate, rows: Example[]): Promise<void> {
    const prompts = promptsAt(candidate.point);
    const accuracy = meanScore(await search.run(prompts, rows, STEP));
    candidate.full = rows.length === panel.length;
    const seedOnRows = meanScore(baseline.filter(({ row }) => rows.includes(row)));
    candidate.score = candidate.full ? accuracy : seedScore + accuracy - seedOnRows;
    if (candidate.full && candidate.score > best.score) best = candidate;
    (best === candidate ? search.adopt : search.log)(prompts, accuracy);
  }

  async function evaluateFavourite(): Promise<boolean> {
    const waiting = candidates.filter(({ full }) => !full);
    if (waiting.length === 0 || search.remaining() < panel.length - minibatch) return false;
    await measure(
      maxBy(waiting, ({ score }) => score),
      panel,
    );
    return true;
  }

  const nextBatch = batchSampler(panel, search.random('minibatches'));
  const space = {
    sizes: variables.map(({ length }) => length),
    warmUp: options,
    random: search.random('tpe'),
  };
  // A candidate starts only if the budget could still confirm it on the whole panel.
  while (search.remaining() >= panel.length && best.score < 1) {
    const point = suggest(candidates, space);
    if (!point) break;
    const candidate = { point, score: 0, full: false };
    await measure(candidate, nextBatch(minibatch));
    candidates.push(candidate);
    if (candidates.length % CANDIDATES_PER_FULL_EVALUATION === 0) await evaluateFavourite();
  }
  while (best.score < 1 && (await evaluateFavourite()));
  return best.score === 1 ? 'perfect_score' : 'num_trials_complete';
}

/** Proposes instructions and bootstraps demos, then searches their combinations with TPE. */
export const method: Method = { grid: FAMILIES, reflects: true, optimize };
