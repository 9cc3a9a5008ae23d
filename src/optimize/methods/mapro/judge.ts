import { mean } from '../../../results/statistics.ts';
import { clip } from '../../../util/text.ts';
import { formatContext, formatQuestion, paragraphs, tagged } from '../../feedback.ts';
import type { Prompts, ScoredRollout, Search } from '../../method.ts';
import { clamp, maxBy } from '../../sampling.ts';
import { listEdges, listReaders, nameQuestions } from '../../team-graph.ts';
import { bestAssignment, bestForPeers } from './assignment.ts';
import { readRating } from './rating.ts';

const NEUTRAL = 0.5;
const SCALE = 'Reply with one number from 0 (useless) to 1 (ideal), and nothing else.';

/** Outputs that earlier rounds showed to be good or bad, to steady the judge's scale. */
export interface JudgeExample {
  role: string;
  output: string;
  good: boolean;
}

/** One candidate prompt, tried alone on each context. */
interface Probe {
  prompt: string;
  outputs: string[];
  score: number;
}

/** The latest three, alternating good and bad as far as there are both. */
function formatExamples(examples: JudgeExample[], role: string): string[] {
  const latest = (good: boolean): JudgeExample[] =>
    examples.filter((example) => example.role === role && example.good === good).reverse();
  const [good, bad] = [latest(true), latest(false)];
  return [0, 1, 2]
    .flatMap((index) => [good[index] ?? [], bad[index] ?? []].flat())
    .slice(0, 3)
    .map((example) => tagged(example.good ? 'good_example' : 'bad_example', clip(example.output, 600)));
}

/**
 * Probes and judges every candidate on the contexts of `runs`, and picks the best joint assignment.
 * `examplesAt` gives what the round teaches the judge, once the pick's accuracy is known.
 */
export async function assignPrompts(
  search: Search,
  {
    pools,
    runs,
    examples,
    step,
  }: { pools: Record<string, string[]>; runs: ScoredRollout[]; examples: JudgeExample[]; step: string },
): Promise<{ prompts: Prompts; examplesAt(accuracy: number): JudgeExample[] }> {
  const { team } = search;
  const questions = runs.map(({ row }) => formatQuestion(row));

  async function judge(role: string, outputs: string[], ask: string): Promise<number> {
    const replies = outputs.map((output, index) => {
      const request = paragraphs(
        `You are rating the work of one member of a team that answers ${nameQuestions(team)}.`,
        ...formatExamples(examples, role),
        questions[index],
        `What ${role} wrote:\n${tagged('output', output)}`,
        ask,
        SCALE,
      );
      return search.askRating(request, { step, temperature: 0.2, maxTokens: 16 }, readRating);
    });
    const ratings = (await Promise.all(replies)).filter((rating) => rating !== undefined);
    return ratings.length > 0 ? clamp(mean(ratings), 1e-6, 1) : NEUTRAL;
  }

  async function probe(role: string, prompt: string): Promise<Probe> {
    const asking = { step, system: prompt, temperature: 0.2, maxTokens: 768 };
    const outputs = await Promise.all(
      runs.map((run, index) =>
        search.askTaskModel(paragraphs(questions[index], formatContext(run, role)), asking),
      ),
    );
    const ask = `Its instruction:\n${tagged('instruction', prompt)}\n\nHow well does the output fulfil this role, in soundness and in use to the team?`;
    return { prompt, outputs, score: await judge(role, outputs, ask) };
  }

  function handOff(role: string, { outputs }: Probe, { prompt }: Probe): Promise<number> {
    const ask = `The next agent's instruction:\n${tagged('instruction', prompt)}\n\nHow well does the output serve that agent?`;
    return judge(role, outputs, ask);
  }

  const probed = await Promise.all(
    team.roles.map((role) => Promise.all((pools[role] as string[]).map((prompt) => probe(role, prompt)))),
  );
  const probesOf = (role: string): Probe[] => probed[team.roles.indexOf(role)] as Probe[];
  const scoresOf = (role: string): number[] => probesOf(role).map(({ score }) => score);

  async function assign(): Promise<Record<string, number>> {
    const [role = '', ...others] = team.roles;
    if (others.length === 0 && listReaders(team, role).includes(role)) {
      const selfEdges = await Promise.all(probesOf(role).map((peer) => handOff(role, peer, peer)));
      return { [role]: bestForPeers(scoresOf(role), selfEdges, team.size) };
    }
    const edges = listEdges(team).map(async ([upstream, downstream]) => {
      const rows = probesOf(upstream).map((from) =>
        Promise.all(probesOf(downstream).map((to) => handOff(upstream, from, to))),
      );
      return { upstream, downstream, scores: await Promise.all(rows) };
    });
    const nodes = Object.fromEntries(team.roles.map((role) => [role, scoresOf(role)]));
    return bestAssignment(nodes, await Promise.all(edges));
  }

  const assignment = await assign();
  const chosen = (role: string): Probe => probesOf(role)[assignment[role] as number] as Probe;
  return {
    prompts: Object.fromEntries(team.roles.map((role) => [role, chosen(role).prompt])),
    examplesAt: (accuracy) =>
      team.roles.flatMap((role) => {
        const [picked, worst] = [chosen(role), maxBy(probesOf(role), ({ score }) => -score)];
        return [
          ...(picked.score >= 0.75 && accuracy >= 0.5 ? [picked] : []),
          ...(worst !== picked && worst.score <= 0.4 ? [worst] : []),
        ].map((taught) => ({ role, output: taught.outputs[0] as string, good: taught === picked }));
      }),
  };
}
