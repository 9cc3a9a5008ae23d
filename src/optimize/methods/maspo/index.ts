import { formatCase, introduceRole, paragraphs } from '../../feedback.ts';
import {
  type Example,
  MAX_EMPTY_PROPOSALS,
  type Method,
  type ScoredRollout,
  type Search,
  TEAM_FAMILIES,
  type TeamShape,
} from '../../method.ts';
import { clamp, maxBy, meanScore, sample } from '../../sampling.ts';
import { findFlowLack, listReaders, listSources } from '../../team-graph.ts';
import { compareRollouts, computeReward, findMisaligned } from './reward.ts';

const BEAM_WIDTH = 2;
/** A node's step runs the node and two rewrites of it. */
const BATCHES_PER_NODE = 3;

const TASK =
  'Write a better prompt for this role. Keep its place in the team and what its teammates expect of it, and mend the faults that these cases show.';

interface Node {
  prompt: string;
  /** The sum of its own reward and its ancestors'. */
  total: number;
}

/** A node with the runs that earned it its total. */
interface Offspring extends Node {
  runs: ScoredRollout[];
  misaligned: Example[];
}

interface RoleState {
  role: string;
  /** The terminal role has none. */
  successor: string | undefined;
  beam: Node[];
  /** The highest total so far. */
  record: number;
  misaligned: Example[];
}

function createRoleStates(team: TeamShape, prompts: Search['seedPrompts']): RoleState[] {
  const { roles } = team;
  // A first role that the others report back to has the last word, so its turn comes last.
  const managed = listSources(team, roles[0] as string).length > 0;
  const order = managed ? [...roles.slice(1), ...roles.slice(0, 1)] : roles;
  return order.map((role, index) => ({
    role,
    successor: order.slice(index + 1).find((later) => listReaders(team, role).includes(later)),
    beam: [{ prompt: prompts[role] as string, total: 0 }],
    record: 0,
    misaligned: [],
  }));
}

async function optimize(search: Search): Promise<string> {
  const { team, budget, train } = search;
  const roleStates = createRoleStates(team, search.seedPrompts);
  // Two one-step turns for a role, with the refresh between them, take 11 batches.
  const batch = Math.min(train.length, clamp(Math.floor(budget / (11 * roleStates.length)), 2, 10));
  const stepsPerTurn = clamp(Math.floor(budget / (14 * batch * roleStates.length)), 1, 3);
  const affordableNodes = (): number => Math.floor(search.remaining() / (BATCHES_PER_NODE * batch));
  let installed = search.seedPrompts;
  let emptyProposals = 0;

  const runWith = (
    { role }: RoleState,
    prompt: string,
    rows: Example[],
    step: string,
  ): Promise<ScoredRollout[]> => search.run({ ...installed, [role]: prompt }, rows, step);

  function install({ role }: RoleState, { prompt, runs }: Offspring): void {
    installed = { ...installed, [role]: prompt };
    search.adopt(installed, meanScore(runs));
  }

  /** A batch of train rows. Up to half are those on which a predecessor's gain did this role harm. */
  function drawRows({ role }: RoleState, step: string): Example[] {
    const random = search.random(step);
    const sources = listSources(team, role);
    const hard = new Set(
      roleStates.flatMap((state) => (sources.includes(state.role) ? state.misaligned : [])),
    );
    const others = train.filter((row) => !hard.has(row));
    const rows = [
      ...sample([...hard], Math.floor(batch / 2), random),
      ...sample(others, batch, random),
      ...hard,
    ];
    return [...new Set(rows)].slice(0, batch);
  }

  /** One rewrite from each half of the runs. Undefined when the model wrote none. */
  async function rewrite(
    { role }: RoleState,
    prompt: string,
    runs: ScoredRollout[],
    step: string,
  ): Promise<string[] | undefined> {
    const middle = Math.ceil(runs.length / 2);
    const halves = [runs.slice(0, middle), runs.slice(middle)].filter(({ length }) => length > 0);
    const proposals = halves.map((half) => {
      const request = paragraphs(
        introduceRole(team, role, prompt),
        ...half.map((run) => formatCase(run, role)),
        TASK,
      );
      return search.propose(request, { step, temperature: 0.7 });
    });
    const texts = (await Promise.all(proposals)).flat();
    return texts.length > 0 ? [...new Set(texts)].filter((text) => text !== prompt) : undefined;
  }

  async function advance(state: RoleState, name: string): Promise<void> {
    const { role, successor } = state;
    const parents = await Promise.all(
      state.beam.slice(0, affordableNodes()).map(async (node, index) => {
        const step = `${name}/${index}`;
        const rows = drawRows(state, step);
        const runs = await runWith(state, node.prompt, rows, step);
        return { node, step, rows, runs, rewrites: await rewrite(state, node.prompt, runs, step) };
      }),
    );
    emptyProposals = parents.some(({ rewrites }) => rewrites) ? 0 : emptyProposals + 1;
    const standing = parents.find(({ node }) => node.prompt === installed[role]);
    if (standing) search.adopt(installed, meanScore(standing.runs));

    const offspring = await Promise.all(
      parents.flatMap(({ node, step, rows, runs: parent, rewrites = [] }) =>
        rewrites.map(async (prompt) => {
          const runs = await runWith(state, prompt, rows, step);
          const matchups = await compareRollouts(search, {
            child: runs,
            parent,
            role: successor && role,
            successor,
            step,
          });
          const reward = computeReward(matchups);
          return { prompt, total: node.total + reward, reward, runs, misaligned: findMisaligned(matchups) };
        }),
      ),
    );
    for (const { prompt, runs } of offspring) search.log({ ...installed, [role]: prompt }, meanScore(runs));

    const children = offspring.filter(({ reward }) => reward > 0);
    const ranked = [...state.beam, ...children].sort((a, b) => b.total - a.total);
    state.beam = ranked
      .filter((node, index) => ranked.findIndex(({ prompt }) => prompt === node.prompt) === index)
      .slice(0, BEAM_WIDTH);
    const top = children.find((child) => child === state.beam[0]);
    if (!top || top.total <= state.record) return;
    state.record = top.total;
    if (top.misaligned.length > 0) state.misaligned = top.misaligned;
    install(state, top);
  }

  /** The other roles have changed since this beam was scored, so it is scored again against the installed prompt. */
  async function refresh(state: RoleState, step: string): Promise<void> {
    const { role, successor } = state;
    const standing = installed[role] as string;
    const rivals = state.beam.map(({ prompt }) => prompt).filter((prompt) => prompt !== standing);
    if (rivals.length === 0 || search.remaining() < (rivals.length + 1) * batch) return;
    const rows = sample(train, batch, search.random(step));
    const prompts = [standing, ...rivals];
    const all = await Promise.all(prompts.map((prompt) => runWith(state, prompt, rows, step)));
    const rescored = await Promise.all(
      all.map(async (runs, index): Promise<Offspring> => {
        const matchups = await compareRollouts(search, {
          child: runs,
          parent: all[0] as ScoredRollout[],
          role: successor && role,
          step,
        });
        return { prompt: prompts[index] as string, total: computeReward(matchups), runs, misaligned: [] };
      }),
    );
    const top = maxBy(rescored, ({ total }) => total);
    state.beam = rescored.sort((a, b) => b.total - a.total).slice(0, BEAM_WIDTH);
    state.record = top.total;
    install(state, top);
  }

  for (let cycle = 0; ; cycle++) {
    for (const state of roleStates) {
      if (cycle > 0) await refresh(state, `refresh/${cycle}/${state.role}`);
      for (let step = 0; step < stepsPerTurn; step++) {
        if (emptyProposals === MAX_EMPTY_PROPOSALS) return 'no_proposals';
        if (affordableNodes() === 0) return 'budget';
        await advance(state, `step/${cycle}/${state.role}/${step}`);
      }
    }
  }
}

/** A beam search for each role in turn, rewarding a prompt for its own output, its successor's and the team's. */
export const method: Method = {
  grid: TEAM_FAMILIES,
  findLack: findFlowLack,
  reflects: true,
  optimize,
};
