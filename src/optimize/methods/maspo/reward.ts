import { mean } from '../../../results/statistics.ts';
import { shuffled } from '../../../util/random.ts';
import { clip } from '../../../util/text.ts';
import { formatQuestion, listReplies, paragraphs, tagged } from '../../feedback.ts';
import type { Example, ScoredRollout, Search } from '../../method.ts';
import { nameQuestions } from '../../team-graph.ts';

const TIE = 0.5;
const MOST_MISALIGNED = 3;

/** How a child fared against its parent on one row: 1 for a win, 0.5 for a tie, 0 for a loss. */
export interface Matchup {
  row: Example;
  /** By the team's correctness. */
  global: number;
  /** By the judge, on the role's own output. The terminal role has none. */
  local?: number;
  /** By the judge, on the successor's output, where it spoke in both runs. */
  next?: number;
}

/** Above 0 when the child is the better. */
export function computeReward(matchups: Matchup[]): number {
  const average = (field: 'global' | 'local' | 'next'): number | undefined => {
    const values = matchups.flatMap((matchup) => matchup[field] ?? []);
    return values.length > 0 ? mean(values) - TIE : undefined;
  };
  const [global = 0, local, next] = [average('global'), average('local'), average('next')];
  if (local === undefined) return global;
  const reward = next === undefined ? 0.7 * local + 0.3 * global : 0.4 * local + 0.4 * next + 0.2 * global;
  // Wins and losses that cancel must give 0, not a rounding error's worth of gain.
  return Number(reward.toFixed(9));
}

/** Rows where the role looked better and the team did worse, the worst first. */
export function findMisaligned(matchups: Matchup[]): Example[] {
  const harm = ({ next, global }: Matchup): number => 2 * Number(next === 0) + Number(global === 0);
  return matchups
    .filter((matchup) => matchup.local === 1 && harm(matchup) > 0)
    .sort((a, b) => harm(b) - harm(a))
    .slice(0, MOST_MISALIGNED)
    .map(({ row }) => row);
}

const NAME = String.raw`(?:(?:[Oo]utput|[Rr]esponse|[Cc]andidate) ?)?([AB])\b`;
const PREFERENCES = [
  new RegExp(
    String.raw`(?<!than |[Ii]f |[Nn]or )\b${NAME} (?:is (?:\w+ly |much |far )?(?:the )?(?:better|stronger|superior|winner|preferable)|wins|does more to)\b`,
    'g',
  ),
  new RegExp(String.raw`\b(?:I (?:prefer|choose|pick)|(?:better (?:one|output)|winner) is:?) ${NAME}`, 'g'),
];

const HEDGES = /\b(?:but|however|although|not|doubt|unclear|whether)\b|n['’]t\b/i;

/** Undefined for a reply that is unclear, or that prefers each in turn. */
export function readVerdict(reply: string): 'A' | 'B' | 'TIE' | undefined {
  const text = reply.replace(/[*_`]/g, '').trim();
  const lone = /^\W*(?:(?:final|verdict|winner|answer|output|it['’]?s a|it is a)\W*){0,3}([AB]|TIE)\W*$/i;
  const sentences = text.split(/\n|[.;!] /);
  const stated = [sentences.at(-1), text.split('\n', 1)[0]]
    .map((part) => part?.slice(0, 80).match(lone)?.[1])
    .find(Boolean);
  const preferred = new Set(
    sentences.flatMap((sentence) => {
      const sides = PREFERENCES.flatMap((pattern) =>
        [...sentence.matchAll(pattern)].map((match) => match[1]),
      );
      return sides.map((side) => (HEDGES.test(sentence) ? undefined : side));
    }),
  );
  const verdict = stated ?? (preferred.size === 1 ? [...preferred][0] : undefined);
  return verdict?.toUpperCase() as 'A' | 'B' | 'TIE' | undefined;
}

function readRoleOutput(run: ScoredRollout, role: string): string {
  return clip(paragraphs(...listReplies(run, role).slice(-3)), 3000);
}

/** The judge's score of the child on each row, by one role's output. Undefined where that role was silent. */
async function judgeOutputs(
  search: Search,
  role: string,
  child: ScoredRollout[],
  parent: ScoredRollout[],
  step: string,
): Promise<(number | undefined)[]> {
  const pairs = child.map((run, index) => ({
    row: run.row,
    ours: readRoleOutput(run, role),
    theirs: readRoleOutput(parent[index] as ScoredRollout, role),
  }));
  const [questions, criteria] =
    search.team.task === 'gpqa'
      ? [
          'multiple-choice science questions',
          'its facts and principles are true, its steps and units sound, and its treatment of the options fair',
        ]
      : [nameQuestions(search.team), 'its facts are true, its steps sound, and its reply what was asked for'];
  const disputed = pairs.filter(({ ours, theirs }) => ours && theirs && ours !== theirs);
  // The child goes first in a random half, so that a judge's liking for one position cancels out.
  const random = search.random(`order/${step}/${role}`);
  const leading = shuffled(disputed, random).slice(0, Math.floor(disputed.length / 2 + random()));
  return Promise.all(
    pairs.map(async (pair) => {
      const { row, ours, theirs } = pair;
      if (!disputed.includes(pair)) return ours && theirs ? TIE : undefined;
      const [a, b, child] = leading.includes(pair) ? [ours, theirs, 'A'] : [theirs, ours, 'B'];
      const request = paragraphs(
        `Compare two outputs of the role "${role}" in a team that answers ${questions}.`,
        formatQuestion(row),
        tagged('output_A', a),
        tagged('output_B', b),
        `Which does more to bring the team to the right answer? Weigh whether ${criteria}. Length and style count for nothing.`,
        'Reply with A, B or TIE, and nothing else.',
      );
      const verdict = await search.askVerdict(request, { step, temperature: 0 }, readVerdict);
      return verdict && verdict !== 'TIE' ? Number(verdict === child) : TIE;
    }),
  );
}

/** Compares two prompts' runs on the same rows. Only the roles named are put to the judge. */
export async function compareRollouts(
  search: Search,
  {
    child,
    parent,
    role,
    successor,
    step,
  }: { child: ScoredRollout[]; parent: ScoredRollout[]; role?: string; successor?: string; step: string },
): Promise<Matchup[]> {
  const [local, next] = await Promise.all(
    [role, successor].map((name) => (name ? judgeOutputs(search, name, child, parent, step) : undefined)),
  );
  return child.map(({ row, score }, index) => ({
    row,
    global: TIE + (score - (parent[index] as ScoredRollout).score) / 2,
    local: local && (local[index] ?? TIE),
    next: next?.[index],
  }));
}
