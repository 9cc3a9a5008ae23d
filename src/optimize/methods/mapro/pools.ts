import { clip } from '../../../util/text.ts';
import { formatCase, introduceRole, listReplies, paragraphs, tagged } from '../../feedback.ts';
import type { Prompts, ScoredRollout, Search } from '../../method.ts';
import { formatTeam, listSources } from '../../team-graph.ts';

const REWORDINGS = 4;
const EDITS = [
  'Keep the prompt as it is, and append one sentence that would prevent such failures.',
  'Replace the weak parts of the prompt, and keep the rest.',
  'Reorganize the prompt so that what matters most comes first.',
  'Keep the prompt as it is, and append one sentence with a check to make before replying.',
];

type Pools = Record<string, string[]>;

/**
 * Ties go to the earliest, so the standing prompt comes last for the roles in `focus` and first for the others.
 * A judge that cannot tell candidates apart then still gets something new tried, and no more than that.
 */
async function buildPools(
  prompts: Prompts,
  focus: readonly string[],
  rivals: (role: string, prompt: string) => Promise<string[]>,
): Promise<Pools> {
  const pools = Object.entries(prompts).map(async ([role, prompt]) => {
    const others = (await rivals(role, prompt)).filter((text) => text !== prompt);
    return [role, [...new Set(focus.includes(role) ? [...others, prompt] : [prompt, ...others])]];
  });
  return Object.fromEntries(await Promise.all(pools));
}

export function firstPools(search: Search): Promise<Pools> {
  return buildPools(search.seedPrompts, search.team.roles, (role, prompt) => {
    const task =
      'Reword it in different ways, each of one to four sentences, keeping the purpose of the role.';
    const asking = { step: `pool/${role}`, temperature: 0.7, count: REWORDINGS };
    return search.propose(paragraphs(introduceRole(search.team, role, prompt), task), asking);
  });
}

/** What the roles that work from this one's output hold against it. */
async function collectBlame(
  search: Search,
  role: string,
  failures: ScoredRollout[],
  step: string,
): Promise<string> {
  const critics = search.team.roles.filter((other) => listSources(search.team, other).includes(role));
  const critiques = failures.flatMap((run) => {
    const said = paragraphs(...listReplies(run, role));
    return (said ? critics : []).map((critic) => {
      const request = paragraphs(
        formatTeam(search.team),
        `The team failed on this case. Speak for ${critic}, which worked from the output of ${role}.`,
        formatCase(run, critic),
        `What ${role} wrote:\n${tagged('output', clip(said, 3000))}`,
        `In one sentence, say what ${role} should have done better. If it was not at fault, reply NO FAULT.`,
      );
      return search.reflect(request, { step, temperature: 0.2 });
    });
  });
  const complaints = (await Promise.all(critiques)).filter((text) => text && !/^\W*no fault\b/i.test(text));
  return clip([...new Set(complaints)].join('\n'), 800);
}

/** Each role's best prompt and four rewrites of it, which see its blame and two of the failures. */
export function nextPools(
  search: Search,
  best: { prompts: Prompts; runs: ScoredRollout[] },
  failures: ScoredRollout[],
  round: number,
): Promise<Pools> {
  const right = best.runs.filter(({ score }) => score === 1).length;
  // Roles and edits take turns to win ties.
  const { roles } = search.team;
  const focus = [roles[(round - 1) % roles.length] as string];
  const edits = EDITS.map((_, index) => EDITS[(index + round) % EDITS.length]);
  return buildPools(best.prompts, focus, async (role, prompt) => {
    const step = `rewrite/${round}/${role}`;
    const blame = await collectBlame(search, role, failures, step);
    const evidence = paragraphs(
      introduceRole(search.team, role, prompt),
      `With it the team got ${right} of ${best.runs.length} questions right.`,
      ...failures.slice(0, 2).map((run) => formatCase(run, role)),
      blame && `What its teammates hold against it:\n${blame}`,
    );
    const rewrites = edits.map((edit) =>
      search.propose(paragraphs(evidence, edit), { step, temperature: 0.7 }),
    );
    return (await Promise.all(rewrites)).flat();
  });
}
