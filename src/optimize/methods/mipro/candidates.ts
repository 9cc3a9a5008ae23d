import { shuffled } from '../../../util/random.ts';
import { clip } from '../../../util/text.ts';
import { formatCase, introduceRole, listReplies, paragraphs, tagged } from '../../feedback.ts';
import type { ScoredRollout, Search } from '../../method.ts';
import { pick, sample, times } from '../../sampling.ts';
import { formatTeam } from '../../team-graph.ts';

const MOST_DEMOS = 4;
/** The reflection model takes notes on the train questions in batches. */
const ROWS_PER_BATCH = 10;
const MAX_BATCHES = 5;

const TIPS = [
  '',
  'Be inventive: try an approach that the current prompt does not hint at.',
  'Be brief: a few plain sentences.',
  'Be detailed: spell out each step of the work.',
  'Set the task in a situation where a wrong answer would be costly.',
  'Open with a persona that suits the task.',
];

/** Runs the seed prompts on train rows until `wanted` have succeeded, or `most` have run. */
export async function bootstrap(search: Search, wanted: number, most: number): Promise<ScoredRollout[]> {
  const rows = sample(search.train, most, search.random('bootstrap'));
  const runs: ScoredRollout[] = [];
  for (let lacking = wanted; lacking > 0 && rows.length > 0; ) {
    runs.push(...(await search.run(search.seedPrompts, rows.splice(0, lacking), 'bootstrap')));
    lacking = wanted - runs.filter(({ score }) => score === 1).length;
  }
  return runs;
}

/** The first set is empty, the last is full, and those between hold one to four successes. */
export function demoSets(search: Search, runs: ScoredRollout[], count: number): ScoredRollout[][] {
  const random = search.random('demos');
  const successes = runs.filter(({ score }) => score === 1);
  const drawn = times(count - 2, () =>
    shuffled(successes, random).slice(0, 1 + Math.floor(random() * MOST_DEMOS)),
  );
  return [[], ...drawn, successes.slice(0, MOST_DEMOS)];
}

/** Worked examples of one role's part, to follow its instruction. Empty when it spoke in none of them. */
export function renderDemos(runs: ScoredRollout[], role: string): string {
  const demos = runs.flatMap((run) => {
    const reply = listReplies(run, role).at(-1);
    return reply ? [`Question:\n${clip(run.row.question, 1400)}\n\nYour reply:\n${clip(reply, 1400)}`] : [];
  });
  if (demos.length === 0) return '';
  return paragraphs(
    '## Worked examples',
    'These went well on other questions. Follow their manner, and never reuse their answers.',
    ...demos.map((demo, index) => `### Example ${index + 1}\n${demo}`),
  );
}

async function summarizeData(search: Search): Promise<string> {
  const notes: string[] = [];
  const unread = [...search.train];
  for (let batch = 0; batch < MAX_BATCHES && unread.length > 0; batch++) {
    const rows = unread.splice(0, ROWS_PER_BATCH);
    const request = paragraphs(
      'Here are some questions from a data set.',
      ...rows.map(({ question }) => tagged('question', clip(question, 1400))),
      notes.length > 0 && `Your notes on earlier ones:\n${paragraphs(...notes)}`,
      'Note what they have in common: subjects, difficulty, style and the skills that they call for.',
      notes.length > 0 && 'Write only what is new. If nothing is, reply COMPLETE.',
    );
    const note = await search.reflect(request, { step: `reading/${batch}` });
    if (/^\W*complete\b/i.test(note)) break;
    notes.push(clip(note, 2000));
  }
  const request = paragraphs(
    'Here are notes on a data set.',
    ...notes,
    'Condense them into two or three sentences.',
  );
  return search.reflect(request, { step: 'summary' });
}

function summarizeProgram(search: Search): Promise<string> {
  const request = paragraphs(
    formatTeam(search.team),
    ...Object.entries(search.seedPrompts).map(([role, prompt]) => `The instruction of ${role}:\n${prompt}`),
    'In a few sentences, say what this team is for and how it gets there.',
  );
  return search.reflect(request, { step: 'program' });
}

/** For each role: its seed prompt, then an instruction grounded in each demo set but the empty one. */
export async function proposeInstructions(
  search: Search,
  sets: ScoredRollout[][],
  runs: ScoredRollout[],
): Promise<string[][]> {
  const [summary, program] = await Promise.all([summarizeData(search), summarizeProgram(search)]);
  const failures = runs.filter(({ score }) => score === 0);
  return Promise.all(
    Object.entries(search.seedPrompts).map(async ([role, seed]) => {
      const about = `About the team:\n${clip(program, 2000)}`;
      const part = await search.reflect(
        paragraphs(
          about,
          `The instruction of ${role}:\n${seed}`,
          `In a few sentences, say what ${role} contributes.`,
        ),
        { step: `role/${role}` },
      );
      const proposals = times(sets.length - 1, (index) => {
        const step = `instruction/${role}/${index}`;
        const random = search.random(step);
        const successes = [...new Set([...sets.slice(index + 1), ...sets].flat())].slice(0, 3);
        const request = paragraphs(
          introduceRole(search.team, role, seed),
          about,
          `About this role:\n${clip(part, 2000)}`,
          `About the questions:\n${clip(summary, 2000)}`,
          ...[...successes, ...sample(failures, 1, random)].map((run) => formatCase(run, role)),
          `Write a prompt that will make the team right more often. ${pick(TIPS, random)}`,
        );
        return search.propose(request, { step });
      });
      return [...new Set([seed, ...(await Promise.all(proposals)).flat()])];
    }),
  );
}
