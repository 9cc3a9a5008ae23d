import { z } from 'zod';
import type { Scorer } from '../../core/score.ts';
import type { Task } from '../../core/task.ts';
import { compareTokens, normalizeAnswer, type TokenOverlap } from '../../scorers/short-answer.ts';
import { listShippedFields } from '../../tasks/benchmark-files.ts';
import type { TaskQuestion } from '../../tasks/data/load.ts';
import { defineTask } from '../../tasks/define-task.ts';
import { extractShortAnswer } from './extract.ts';
import { team } from './team.ts';
import { chooseTools } from './tools.ts';

const DATA =
  'hf://datasets/hotpotqa/hotpot_qa@1908d6afbbead072334abe2965f91bd2709910ab/distractor/validation-00000-of-00001.parquet';

const INSTRUCTIONS = [
  'End your reply with one line of the form "Answer: <short-form>".',
  'The short form is usually one to five words: yes or no in small letters, a bare year, or the full name of a person or place. Add no explanation, brackets, quotes or emphasis to it.',
  'If you are unsure, give your best guess.',
].join('\n');

/** The hub has two parallel lists, and the authors' own files a list of pairs. */
const contextSchema = z.union([
  z.object({ title: z.array(z.string()), sentences: z.array(z.array(z.string())) }),
  z.array(z.tuple([z.string(), z.array(z.string())])).transform((pairs) => ({
    title: pairs.map(([title]) => title),
    sentences: pairs.map(([, sentences]) => sentences),
  })),
]);

/** `supporting_facts` is left behind, since it would show the tools where the answer is. */
function toQuestion(row: Record<string, unknown>): TaskQuestion | null {
  const { id = row._id, question, answer, type, level, context } = row;
  if (question === undefined || answer === undefined)
    throw new Error('HotpotQA needs the columns question and answer');
  const [input, expected] = [question, answer].map((text) => String(text ?? '').trim());
  if (!input || !expected) return null;
  const meta = { type, level, context: contextSchema.safeParse(context).data };
  return { id: id as string | undefined, input, expected, domain: type as string | undefined, meta };
}

function same(a: string, b: string): boolean {
  return normalizeAnswer(a) === normalizeAnswer(b);
}

function overlap(part: keyof TokenOverlap): Scorer {
  return ({ output, expected }) => compareTokens(output, String(expected))[part];
}

/**
 * HotpotQA's two-hop questions, with the official EM and F1. Its two tools search the dataset's own paragraphs, unless
 * `wikipedia` is `live` or the URL of a MediaWiki API. The run's option of that name wins.
 *
 * @example
 * await describeEval(hotpotqa(), { split: 'test', minScore: { f1: 0.5 } });
 */
export function hotpotqa(own: { wikipedia?: string } = {}): Task {
  const em: Scorer = ({ output, expected }) => same(output, String(expected));
  return defineTask({
    ...listShippedFields('hotpotqa'),
    data: DATA,
    map: toQuestion,
    instructions: INSTRUCTIONS,
    reminder:
      'Remember: the last line of your reply must be "Answer: <short-form>", with your answer in place of the brackets.',
    scorers: {
      em: Object.assign(em, { same, settings: { kind: 'hotpotqa' } }),
      f1: overlap('f1'),
      precision: overlap('precision'),
      recall: overlap('recall'),
    },
    team,
    fields: ({ domain, meta }, { topology, votes }) => ({
      type: domain,
      level: meta.level,
      ...(topology === 'independent' && {
        votes: Object.fromEntries(votes.map(([answer, count]) => [normalizeAnswer(answer), count])),
      }),
    }),
    configure: ({ extraction, wikipedia = own.wikipedia }) => ({
      extract: (reply) => extractShortAnswer(reply, extraction),
      ...chooseTools(wikipedia),
    }),
  });
}
