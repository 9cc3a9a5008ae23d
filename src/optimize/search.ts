import { join } from 'node:path';
import { type Endpoint, type StatusLine, sumUsage } from '../core/chat.ts';
import type { Question } from '../core/task.ts';
import type { Variant } from '../core/variant.ts';
import { createScheduler } from '../engine/scheduler.ts';
import { EndpointError } from '../util/errors.ts';
import { deriveSeed } from '../util/hash.ts';
import { createRandom } from '../util/random.ts';
import { formatPercent } from '../util/text.ts';
import { type CurvePoint, createBundle, type Optimization, writeArtifact } from './artifacts.ts';
import { createAuxiliaryModels, type Reflector } from './auxiliary-models.ts';
import type { Example, Method, Prompts, ScoredRollout, Search, TeamShape } from './method.ts';
import { formatOutage, rolloutWithRetries, toScoreRecord } from './rollouts.ts';
import { openSearchLog, type SearchRecord } from './search-log.ts';

/** The test split is not among these, so nothing built from them can reach it. */
interface SearchInputs {
  method: Method;
  /** Its sampling seed is the optimizer's. */
  variant: Variant;
  team: TeamShape;
  train: Question[];
  validation: Question[];
  budget: number;
  model: Endpoint;
  reflector: Reflector;
  status: StatusLine;
  folder: string;
}

class BudgetSpent extends Error {}

/** Runs a method within the budget. An outage that outlasts its retries ends the run, and decides nothing. */
export async function runSearch(inputs: SearchInputs): Promise<Optimization> {
  const { method, variant, team, budget, model, status, folder } = inputs;
  const { seed } = variant.sampling;
  const questions = new Map(
    [...inputs.train, ...inputs.validation].map((question) => [question.id, question]),
  );
  const scheduler = createScheduler(model, { most: variant.maxCases });
  const {
    usage: sumAuxiliaryUsage,
    readings,
    ...requests
  } = createAuxiliaryModels(
    { model, sampling: variant.sampling },
    inputs.reflector,
    scheduler,
    team.withoutContract,
  );
  const log = openSearchLog(folder);
  /** Every rollout that has been given a share of the budget, in the order asked. */
  const granted = new Map<string, Promise<ScoredRollout>>();
  const records = new Map<string, SearchRecord>();
  const curve: CurvePoint[] = [];
  let incumbent: { prompts: Prompts; score?: number } = { prompts: variant.prompts };

  function showProgress(): void {
    const best = incumbent.score === undefined ? 'none yet' : formatPercent(incumbent.score);
    status.progress(`Searching: ${records.size} of ${budget} rollouts spent, best score ${best}`);
  }

  function toExample(question: Question): Example {
    const { prompt, gold } = variant.task.pose(question, { ...variant, repeat: 0 });
    return { id: question.id, question: prompt, gold };
  }

  /** A copy that holds the team's roles and nothing else. */
  function checkPrompts(prompts: Prompts): Prompts {
    const blank = team.roles.find((role) => !prompts[role]?.trim());
    if (blank) throw new Error(`The method gave the role ${blank} no prompt.`);
    return Object.fromEntries(team.roles.map((role) => [role, (prompts[role] as string).trim()]));
  }

  async function run(candidate: Prompts, rows: readonly Example[], step: string): Promise<ScoredRollout[]> {
    const prompts = checkPrompts(candidate);
    const bundle = createBundle(prompts).metadata.hash;
    const keyOf = ({ id }: Example): string => JSON.stringify([step, bundle, id]);
    const stray = rows.find(({ id }) => !questions.has(id));
    if (stray) throw new Error(`The method asked for ${stray.id}, which is no train or validation question.`);
    const unpaid = new Map(rows.filter((row) => !granted.has(keyOf(row))).map((row) => [keyOf(row), row]));
    if (granted.size + unpaid.size > budget) throw new BudgetSpent();

    const setup = {
      ...variant,
      prompts,
      sampling: { ...variant.sampling, seed: deriveSeed('search', seed, step) },
    };
    async function scoreExample(row: Example): Promise<ScoredRollout> {
      const { result, trace } = await rolloutWithRetries(
        setup,
        model,
        questions.get(row.id) as Question,
        (attempt, result) => log.attempted({ step, bundle, id: row.id, attempt, status: result.status }),
      );
      const { status, answer, reply: output } = result;
      if (status === 'error') throw new EndpointError(formatOutage(result));
      records.set(keyOf(row), { step, bundle, ...toScoreRecord(result) });
      showProgress();
      return {
        row,
        status,
        score: Number(status === 'correct'),
        answer,
        output,
        turns: trace.turns,
        failed: result.failed,
        explanations: trace.explanations,
      };
    }
    for (const [key, row] of unpaid)
      granted.set(
        key,
        scheduler.start(() => scoreExample(row)),
      );
    return Promise.all(rows.map((row) => granted.get(keyOf(row)) as Promise<ScoredRollout>));
  }

  function note(prompts: Prompts, score: number): void {
    const bundle = createBundle(checkPrompts(prompts));
    log.keep(bundle);
    curve.push({
      rollouts: granted.size,
      bundle: bundle.metadata.hash,
      score,
      best_score: incumbent.score ?? score,
    });
    showProgress();
  }

  const search: Search = {
    team,
    seedPrompts: { ...variant.prompts },
    train: inputs.train.map(toExample),
    validation: inputs.validation.map(toExample),
    budget,
    remaining: () => budget - granted.size,
    random: (name) => createRandom('optimize', seed, name),
    run,
    ...requests,
    log: note,
    adopt(prompts, score) {
      incumbent = { prompts: checkPrompts(prompts), score };
      note(prompts, score);
    },
  };

  const [outcome] = await Promise.allSettled([method.optimize(search)]);
  await scheduler.drain();
  status.progress('');
  const charged = [...granted.keys()].flatMap((key) => records.get(key) ?? []);
  const account = log.close(charged, curve, budget);
  if (outcome.status === 'rejected' && !(outcome.reason instanceof BudgetSpent)) throw outcome.reason;

  const { proposals, verdicts } = readings;
  if (proposals.unreadable > 0) {
    status.notify(
      `Warning: ${proposals.unreadable} of the reflection model's ${proposals.asked} replies held no prompt.`,
    );
  }
  if (verdicts.unreadable > 0) {
    status.notify(
      `Warning: ${verdicts.unreadable} of the judge's ${verdicts.asked} verdicts could not be read, and favoured neither side.`,
    );
  }
  const found = {
    stop_reason: outcome.status === 'fulfilled' ? outcome.value : 'rollout_budget_spent',
    incumbent_bundle: createBundle(incumbent.prompts),
  };
  writeArtifact(join(folder, 'optimizer_result.json'), 'optimizer_result', found);
  const usage = { task: sumUsage(charged), ...sumAuxiliaryUsage() };
  return { status: 'completed', failure_kind: null, ...found, usage, budget: account, readings };
}
