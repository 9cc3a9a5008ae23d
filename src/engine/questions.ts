import type { Notify } from '../core/chat.ts';
import type { BuiltTask, Dataset, Question, Split } from '../core/task.ts';
import { resolveDownloadPaths } from '../options/environment.ts';
import type { Settings } from '../options/resolve.ts';
import type { Options } from '../options/schema.ts';
import { SetupError } from '../util/errors.ts';
import { deriveSeed } from '../util/hash.ts';
import { createRandom } from '../util/random.ts';
import { formatList, oneLine, pluralize } from '../util/text.ts';
import { LOCAL, type ModelSettings } from './model.ts';

/** Undefined for the task's own data. The embedded model is too slow and too small for a benchmark, so it gets the sample. */
export function chooseData({ hasSample }: BuiltTask, settings: Settings | ModelSettings): string | undefined {
  return (
    settings.options.data ??
    ('modelId' in settings && settings.modelId === LOCAL && hasSample ? 'sample' : undefined)
  );
}

export function loadDataset(
  task: BuiltTask,
  settings: Settings | ModelSettings,
  notify: Notify,
): Promise<Dataset> {
  const { options, variables, root } = settings;
  const data = chooseData(task, settings);
  const forAgent = options.agent !== undefined;
  return task.load({
    data,
    root,
    shuffle: options.shuffle,
    forAgent,
    ...resolveDownloadPaths(variables),
    notify,
  });
}

/**
 * Gives each domain its share of `size`, so that every question is about as likely to be drawn as any other. The
 * order of the rows plays no part.
 */
export function drawSample(questions: Question[], size: number, seed: number): Question[] {
  const rank = (key: string): number => deriveSeed('sample', seed, key);
  const domains = new Map<string, { question: Question; rank: number }[]>(
    questions.map(({ domain }) => [domain, []]),
  );
  for (const question of questions) domains.get(question.domain)?.push({ question, rank: rank(question.id) });

  const drawn = new Set<Question>();
  const start = createRandom('sample', seed)();
  let seen = 0;
  for (const [, members] of [...domains]
    .map(([name, members]) => [rank(name), members] as const)
    .sort(([a], [b]) => a - b)) {
    seen += members.length;
    const share = Math.floor((seen * size) / questions.length + start) - drawn.size;
    for (const { question } of members.sort((a, b) => a.rank - b.rank).slice(0, share)) drawn.add(question);
  }
  return questions.filter((question) => drawn.has(question));
}

/** Warns when `limit` leaves out whole domains, as it does in a file that is sorted by subject. */
function warnOfMissingDomains(pool: Question[], chosen: Question[], notify: Notify): void {
  const asked = new Set(chosen.map(({ domain }) => domain));
  const missing = [...new Set(pool.map(({ domain }) => domain))].filter((domain) => !asked.has(domain));
  if (missing.length === 0) return;
  notify(
    oneLine(
      `Warning: limit takes the first rows, which leaves out ${missing.length} of ${missing.length + asked.size} domains (${formatList(missing, 3)}). sampleSize draws across all of them.`,
    ),
  );
}

interface Selection extends Partial<Pick<Options, 'only' | 'sampleSize' | 'seed' | 'offset' | 'limit'>> {
  split?: Split | 'all';
}

/** Applies `split`, `only`, `sampleSize`, `offset` and `limit`, in that order, keeping the dataset's order. */
export function select(
  dataset: Dataset,
  { split = 'all', only, sampleSize, seed = 0, offset = 0, limit }: Selection,
  notify: Notify = () => {},
): Question[] {
  const inSplit = split === 'all' ? undefined : new Set(dataset.splits[split]);
  const pool = dataset.questions.filter(({ id }) => inSplit?.has(id) ?? true);
  const where = inSplit ? `the ${split} split of ${dataset.name}` : dataset.name;

  const ids = new Set(pool.map(({ id }) => id));
  const named = only?.map((id) => dataset.aliases?.get(id) ?? id);
  const unknown = (named ?? []).filter((id) => !ids.has(id));
  if (unknown.length > 0) {
    throw new SetupError(
      oneLine(`only: ${where} has no question ${formatList(unknown)}. Its ids: ${formatList([...ids], 5)}.`),
    );
  }

  const wanted = named && new Set(named);
  const drawn = sampleSize && sampleSize < pool.length && !wanted ? drawSample(pool, sampleSize, seed) : pool;
  const chosen = drawn.filter(({ id }) => wanted?.has(id) ?? true).slice(offset);
  const questions = wanted ? chosen : chosen.slice(0, limit);
  if (questions.length === 0) {
    throw new SetupError(
      `No question is selected: ${where} has ${pluralize(pool.length, 'question')}. Check only, offset and limit.`,
    );
  }
  warnOfMissingDomains(chosen, questions, notify);
  return questions;
}
