import {
  type Block,
  conversationOf,
  excerptsOf,
  outcomeOf,
  questionOf,
} from '../../reporters/conversation.ts';
import { SetupError } from '../core/errors.ts';
import type { Prediction } from '../core/record.ts';
import { listed, oneLine, printable } from '../core/text.ts';
import { readNamedRuns } from '../results/names.ts';
import { type Run, tracesOf } from '../results/read.ts';

/** By repeat. */
async function conversationsOf(run: Run, id: string): Promise<Map<number, Block[]>> {
  const conversations = new Map<number, Block[]>();
  for await (const trace of tracesOf(run)) {
    if (trace.id === id) conversations.set(trace.repeat, conversationOf(trace));
  }
  return conversations;
}

function withoutTrace(run: Run, row: Prediction | undefined): Block[] {
  if (!row)
    throw new SetupError(
      `${run.path} is a summary alone, which holds no text. Name the run's folder or its predictions file.`,
    );
  const note = row.redacted
    ? 'This run is redacted.'
    : 'This run has no traces: these are the replies that its predictions keep.';
  return [
    { label: 'note', text: note },
    { label: 'question', text: questionOf(row) },
    ...excerptsOf(row),
  ].filter(({ text }) => text);
}

/** Prints one question's conversation, for each topology and repeat. */
export async function show(
  path: string,
  id: string,
  { repeat: wanted }: { repeat?: number },
): Promise<number> {
  const all = await readNamedRuns([path]);
  const runs = all.filter(({ scores }) => scores.has(id));
  if (runs.length === 0) {
    throw new SetupError(
      oneLine(`${path} has no question ${id}. Its ids: ${listed([...all[0].scores.keys()], 5)}.`),
    );
  }
  const repeatsOf = ({ scores }: Run): number[] =>
    (scores.get(id) ?? []).flatMap((status, repeat) => (status ? [repeat] : []));
  const known = [...new Set(runs.flatMap(repeatsOf))];
  if (wanted !== undefined && !known.includes(wanted)) {
    throw new SetupError(
      `${path} has no repeat ${wanted} of ${id}. Its repeats: ${listed(known.map(String))}.`,
    );
  }

  for (const run of runs) {
    const conversations = await conversationsOf(run, id);
    for (const repeat of repeatsOf(run).filter((repeat) => repeat === (wanted ?? repeat))) {
      const row = run.rows.find((row) => row.id === id && row.repeat === repeat);
      const blocks = conversations.get(repeat) ?? withoutTrace(run, row);
      const title = [
        id,
        row?.domain,
        run.summary?.setup?.topology ?? run.name,
        known.some(Boolean) && `repeat ${repeat}`,
      ];
      console.log(oneLine(`=== ${title.filter(Boolean).join(' · ')} ===`));
      for (const { label, text } of blocks) console.log(`--- ${oneLine(label)} ---\n${printable(text)}\n`);
      console.log(`${oneLine(row ? outcomeOf(row) : String(run.scores.get(id)?.[repeat]))}\n`);
    }
  }
  return 0;
}
