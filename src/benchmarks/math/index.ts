import { hash } from 'node:crypto';
import type { Scorer } from '../../core/score.ts';
import type { Task, TeamWork } from '../../core/task.ts';
import { extractAsReference, extractBoxed, readGold } from '../../scorers/math/boxes.ts';
import { mathEquivalent } from '../../scorers/math-equivalent.ts';
import { listShippedFields } from '../../tasks/benchmark-files.ts';
import type { TaskQuestion } from '../../tasks/data/load.ts';
import { defineTask } from '../../tasks/define-task.ts';
import { calculator } from '../../tools/calculator/index.ts';
import { CORRECTED_GOLDS } from './corrected-golds.ts';
import { matchesAsReference } from './reference-check.ts';
import { team } from './team.ts';

const DATA =
  'hf://datasets/qwedsacf/competition_math@e839825f9ec5c6cfa585c654a59610969ec13993/data/train-00000-of-00001-7320a6f3aba8ebd2.parquet';

const INSTRUCTIONS = [
  String.raw`Open your reply with a line that holds only your answer in a box: \boxed{...}.`,
  'Then give your reasoning in at most 12 short lines, and close with the box again. The last box counts.',
  'Commit to one exact answer, with no words beside it. It may be a number, a fraction, an expression, a list or a matrix.',
].join('\n');

/** Keeps Level 5 precalculus, since the hub's file has all of MATH. A file without the column `type` is asked whole. */
function toQuestion(row: Record<string, unknown>, corrections: Record<string, string>): TaskQuestion | null {
  const { problem, solution, answer, type, subject = type, level } = row;
  if (problem === undefined || (solution ?? answer) === undefined)
    throw new Error('MATH needs the columns problem and solution');
  if (type !== undefined && (type !== 'Precalculus' || level !== 'Level 5')) return null;
  const input = String(problem ?? '').trim();
  const gold = solution ? readGold(String(solution)) : String(answer ?? '');
  if (!input || !gold) return null;
  const id = `math_${hash('md5', input).slice(0, 10)}`;
  return {
    id,
    input,
    expected: corrections[id] ?? gold,
    domain: subject as string | undefined,
    meta: { level },
  };
}

/** The reference's row fields for each topology, which keep more of each reply for MATH than for GPQA. */
function listTeamFields({ topology, turns, votes }: TeamWork): Record<string, unknown> {
  if (topology === 'independent') return { buckets: votes };
  if (/^sequential(_crewai)?$/.test(topology))
    return { by_stage: Object.fromEntries(turns.map(({ role, text }) => [role, text])) };
  if (!/^decentralized(_openai_agents)?$/.test(topology)) return {};
  const lastTurns = new Map(turns.map((turn) => [turn.seat, turn])).values();
  return {
    per_peer: Array.from(lastTurns, ({ seat, answer, text }) => ({
      peer: seat,
      answer,
      raw: text.slice(0, 2000),
    })),
  };
}

/**
 * MATH's 312 Level 5 precalculus problems, with a calculator. An answer is right when its box has the expected value.
 *
 * @example
 * await describeEval(math(), { split: 'test', topology: 'independent' });
 */
export function math(): Task {
  const settings = { kind: 'math' };
  const em = mathEquivalent();
  const asReference: Scorer = ({ output, expected }) => matchesAsReference(output, String(expected));
  return defineTask({
    ...listShippedFields('math'),
    data: DATA,
    map: (row) => toQuestion(row, CORRECTED_GOLDS),
    instructions: INSTRUCTIONS,
    reminder: String.raw`Remember: the last line of your reply must be \boxed{...}, with your answer in place of the dots.`,
    scorers: { em: Object.assign(em, { settings: { ...em.settings, ...settings } }) },
    tools: [calculator],
    team,
    fields: ({ input, domain, meta }, work) => ({
      problem: input,
      subject: domain,
      level: meta.level,
      ...listTeamFields(work),
    }),
    configure: ({ extraction }) =>
      extraction === 'reference'
        ? {
            map: (row) => toQuestion(row, {}),
            extract: extractAsReference,
            scorers: { em: Object.assign(asReference, { settings, same: matchesAsReference }) },
          }
        : { extract: (reply) => extractBoxed(reply, extraction) },
  });
}
