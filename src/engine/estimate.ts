import { join } from 'node:path';
import { type Notify, type Spending, sumCosts } from '../core/chat.ts';
import { countJudges } from '../core/score.ts';
import { EMBEDDINGS, SIDE_ROLES, SIMULATED_USER } from '../core/side-roles.ts';
import { roleNames } from '../core/topology.ts';
import { priceUsage } from '../models/prices.ts';
import { findGate } from '../options/gates.ts';
import { findPart } from '../results/baseline.ts';
import { namePart } from '../results/parts.ts';
import { readRuns, type StoredRun } from '../results/read.ts';
import { mean, sum } from '../results/statistics.ts';
import { listNewestFirst } from '../results/store/layout.ts';
import { shortPath } from '../util/paths.ts';
import { formatCount, pluralize } from '../util/text.ts';
import { findPriced } from './connect.ts';
import type { EvalCase, EvalPlan } from './plan.ts';
import { createRunRequest } from './run-request.ts';
import { chooseTerms, readBaselines } from './terms.ts';

/** With no run to go by. A reasoning model may write twenty times as much. */
const REPLY_TOKENS = 1000;
const SIMULATED_TURNS = 4;
const CHARACTERS_PER_TOKEN = 4;
/** Reading more run folders would make a quick check slow. */
const MAX_EARLIER_RUNS = 20;

/** What one model and topology should use. */
export interface PartEstimate {
  name: string;
  cases: number;
  requests: number;
  prompt_tokens: number;
  completion_tokens: number;
  cost_usd: number | null;
  assumed: string;
}

/** What `dryRun` gives in place of a run. */
export interface Estimate {
  parts: PartEstimate[];
  /** The gate that is set, which a dry run cannot judge. */
  gate: string | undefined;
  maxCost: number | undefined;
}

/** By role, for one case. */
type CaseUsage = Record<
  string,
  Pick<Spending, 'n_llm_calls' | 'prompt_tokens' | 'completion_tokens'> & Partial<Spending>
>;

/** The cases that one model and topology are to be asked. */
export interface Share extends Pick<EvalCase, 'variant' | 'model' | 'part'> {
  questions: EvalCase['question'][];
}

function assumeUsage({ variant, model, questions }: Share): [CaseUsage, assumed: string] {
  const { topology, teamSize, rounds, prompts, task, agent } = variant;
  const roles = agent ? ['agent'] : roleNames(topology);
  const scripted = ({ user }: Share['questions'][number]): number => 1 + (user?.followUps.length ?? 0);
  const simulated = mean(
    questions.map((question) =>
      question.user?.goal ? Math.min(SIMULATED_TURNS, variant.maxTurns - scripted(question)) : 0,
    ),
  );
  const turns = mean(questions.map(scripted)) + simulated;
  const requests =
    turns * Math.max(roles.length, teamSize) * (topology.name.startsWith('decentralized') ? rounds : 1);
  const asked =
    sum(questions.map(({ text, choices }) => text.length + choices.join().length)) / questions.length;
  const reply = Math.min(REPLY_TOKENS, model.options.maxTokens);
  // In a team, a request holds about half of the other members' replies.
  const heard = topology.name === 'independent' ? 0 : (reply * (Math.min(requests, teamSize) - 1)) / 2;
  // In a conversation, it holds about half of the earlier ones.
  const recalled = (reply * (turns - 1)) / 2;
  const use = (calls: number, characters: number, read: number): CaseUsage[string] => ({
    n_llm_calls: calls,
    prompt_tokens: calls * ((asked + characters) / CHARACTERS_PER_TOKEN + read + recalled),
    completion_tokens: calls * reply,
  });
  const told = (role: string): number => (prompts[role]?.length ?? 0) + task.contract.opening.length;
  const usage = Object.fromEntries(
    roles.map((role) => [role, use(requests / roles.length, told(role), heard)]),
  );
  const judges = countJudges(task);
  return [
    {
      ...usage,
      ...(judges > 0 && { judge: use(judges, 0, reply) }),
      ...(simulated > 0 && { [SIMULATED_USER]: use(simulated, 0, 0) }),
    },
    `There is no earlier run to go by. It assumes ${pluralize(Math.round(requests + judges + simulated), 'request')} a case, replies of ${formatCount(reply)} tokens and no tool calls. A run with sampleSize gives a better figure.`,
  ];
}

function measureUsage(
  { path, summary = { setup: null, scores: new Map() } }: StoredRun,
  share: Share,
): [CaseUsage, assumed: string] {
  const { model } = share;
  const { n = 1, setup, usage_by_role } = summary;
  const entries = Object.entries(usage_by_role ?? { team: summary }).map(([role, used]) => {
    const each = (field: keyof Spending): number => (used[field] ?? 0) / n;
    const fields = ['n_llm_calls', 'prompt_tokens', 'completion_tokens'] as const;
    const isSame =
      setup?.model === model.modelName && setup.role_models?.[role] === share.part.setup.role_models?.[role];
    // Embeddings have a model of their own, whichever is chosen.
    const cost_usd =
      (isSame || role === EMBEDDINGS) && typeof used.cost_usd === 'number' ? each('cost_usd') : undefined;
    return [role, { ...Object.fromEntries(fields.map((field) => [field, each(field)])), cost_usd }];
  });
  const other = setup?.model === model.modelName ? '' : `, although that asked ${setup?.model}`;
  const { judge } = assumeUsage(share)[0];
  const added = judge && !usage_by_role?.judge ? ' That had no judge, whose tokens are a guess.' : '';
  return [
    { ...(judge && { judge }), ...Object.fromEntries(entries) },
    `It assumes as many tokens a case as the ${pluralize(n, 'case')} of ${shortPath(path)}${other}.${added}`,
  ];
}

/** The baseline, then the run in `outDir`, then the newest runs. A folder that cannot be read is no guide. */
async function readEarlierRuns({
  options: { baseline, outDir },
  root,
}: EvalPlan['settings']): Promise<StoredRun[][]> {
  const recent = listNewestFirst(join(root, 'results')).slice(0, MAX_EARLIER_RUNS);
  const paths = [baseline, outDir, ...recent].filter((path) => path !== undefined);
  return Promise.all(paths.map((path) => readRuns(path, { detail: false }).catch(() => [])));
}

function findGuide(earlier: StoredRun[][], { part }: Share): StoredRun | undefined {
  const { task, topology, team_size, rounds, model } = part.setup;
  const isGuide = ({ summary }: StoredRun): boolean => {
    const { setup, n = 0, n_errors = 0, total_tokens, n_without_usage, n_unmetered } = summary ?? {};
    const isAlike =
      setup?.task === task &&
      setup.topology === topology &&
      setup.team_size === team_size &&
      setup.rounds === rounds;
    return isAlike && Boolean(total_tokens) && !n_without_usage && !n_unmetered && n_errors <= n / 10;
  };
  const guides = earlier.flatMap((runs) => [findPart(runs, part) ?? [], runs].flat()).filter(isGuide);
  return guides.find(({ summary }) => summary?.setup?.model === model) ?? guides[0];
}

async function estimatePart(share: Share, earlier: StoredRun[][]): Promise<PartEstimate> {
  const { model, part, questions } = share;
  const guide = findGuide(earlier, share);
  const [usage, assumed] = guide ? measureUsage(guide, share) : assumeUsage(share);
  const costs = Object.entries(usage).map(
    async ([role, { n_llm_calls: calls, prompt_tokens, completion_tokens, cost_usd }]) => {
      // That figure knows of the provider's own bill, its prompt cache, and the models that an agent really asks.
      if (typeof cost_usd === 'number') return cost_usd * questions.length;
      if (role === EMBEDDINGS) return null;
      if (share.variant.agent && !SIDE_ROLES.includes(role) && !model.modelId) return null;
      // Request by request, since some models charge more for a long prompt.
      const each = {
        prompt_tokens: prompt_tokens / (calls || 1),
        completion_tokens: completion_tokens / (calls || 1),
        total_tokens: 0,
      };
      const cost = await priceUsage(findPriced(model.roles.get(role) ?? model), { usage: each });
      return cost && cost * calls * questions.length;
    },
  );
  const total = (field: 'n_llm_calls' | 'prompt_tokens' | 'completion_tokens'): number =>
    Math.round(sum(Object.values(usage).map((used) => used[field])) * questions.length);
  return {
    name: namePart(part),
    cases: questions.length,
    requests: total('n_llm_calls'),
    prompt_tokens: total('prompt_tokens'),
    completion_tokens: total('completion_tokens'),
    cost_usd: sumCosts(await Promise.all(costs)),
    assumed,
  };
}

export async function estimateShares(shares: Share[], settings: EvalPlan['settings']): Promise<Estimate> {
  const earlier = await readEarlierRuns(settings);
  const parts = await Promise.all(shares.map((share) => estimatePart(share, earlier)));
  return { parts, gate: undefined, maxCost: settings.options.maxCost };
}

/** What the plan's cases should cost. It asks nothing and writes nothing. */
export async function estimateRun(plan: EvalPlan, shared: boolean, notify: Notify): Promise<Estimate> {
  const { header, cases, settings } = plan;
  await readBaselines(chooseTerms(plan), plan, { next: createRunRequest(plan, shared), notify });
  const shares = header.parts.flatMap((part) => {
    const own = cases.filter((item) => item.part === part);
    return own[0] ? { ...own[0], questions: own.map(({ question }) => question) } : [];
  });
  return { ...(await estimateShares(shares, settings)), gate: findGate({}, settings.options) };
}
