import { SetupError } from '../../src/core/errors.ts';
import type { Prediction, Status } from '../../src/core/record.ts';
import { type Accuracy, accuracyOf, figuresOf } from '../../src/results/figures.ts';
import { allDiffer, type NamedRun } from '../../src/results/names.ts';
import { keyOf, tracesOf } from '../../src/results/read.ts';
import { redactedPrediction } from '../../src/results/redact.ts';
import { type Block, conversationOf, excerptsOf, outcomeOf, questionOf } from '../conversation.ts';

/** One answer of one run. Its texts are indexes into the report's `texts`. */
interface Cell {
  repeat: number;
  status: Status;
  letter: string | null;
  outcome: string;
  blocks: [label: string, text: number][];
}

interface RunView extends Accuracy {
  name: string;
  /** The model and the data, where the set-up is known. */
  about: string;
  partial: boolean;
  verdict: string | null;
  reasons: string[];
  /** For one answer, on average. Null when the server reported none. */
  tokens: number | null;
  seconds: number | null;
  domains: [string, Accuracy][];
}

/** What the page's scripts, in `templates/report/`, are given. */
export interface Report {
  runs: RunView[];
  /** `cells` has a list for each run, with a cell for each repeat. */
  questions: { id: string; domain: string; text: string; cells: Cell[][] }[];
  /** Each text once, since prompts and questions recur in every conversation. */
  texts: string[];
  holdsText: boolean;
}

/** Of distinct text. A browser has to hold all of it. */
const MAX_CHARACTERS = 400e6;

function textTable(): { indexes: Map<string, number>; store(blocks: Block[]): Cell['blocks'] } {
  const indexes = new Map<string, number>();
  let characters = 0;
  function indexOf(text: string): number {
    if (!indexes.has(text)) {
      indexes.set(text, indexes.size);
      characters += text.length;
    }
    if (characters <= MAX_CHARACTERS) return indexes.get(text) as number;
    throw new SetupError(
      'These runs hold over 400 million characters, too many for one page. Name fewer runs, or add --redact.',
    );
  }
  return { indexes, store: (blocks) => blocks.map(({ label, text }) => [label, indexOf(text)]) };
}

function viewOf(
  { summary, rows, scores, partial }: NamedRun,
  name: string,
  domains: Map<string, string>,
): RunView {
  const accuracy = accuracyOf(scores);
  // The reference records no domain, but another run may know it.
  const placed = rows.map((row) => ({ ...row, domain: domains.get(row.id) ?? '' }));
  const { total_tokens, by_domain = {} } = rows.length > 0 ? figuresOf(placed) : (summary ?? {});
  return {
    ...accuracy,
    name,
    about: [summary?.setup?.model, summary?.setup?.data, summary?.demo && 'the demo']
      .filter(Boolean)
      .join(' · '),
    partial,
    verdict: summary?.verdict ?? null,
    reasons: summary?.reasons ?? [],
    tokens: total_tokens ? total_tokens / accuracy.n : null,
    seconds: summary?.total_s ?? null,
    domains: Object.entries(by_domain).filter(([domain]) => domain),
  };
}

function firstKnown(rows: Prediction[], field: 'domain' | 'question'): Map<string, string> {
  return new Map(rows.toReversed().flatMap((row) => (row[field] ? [[row.id, row[field]]] : [])));
}

export async function reportOf(given: NamedRun[], redact: boolean): Promise<Report> {
  const runs = redact
    ? given.map((run) => ({ ...run, rows: run.rows.map(redactedPrediction), tracesPath: undefined }))
    : given;
  const everyRow = runs.flatMap(({ rows }) => rows);
  const [domains, questionTexts] = [firstKnown(everyRow, 'domain'), firstKnown(everyRow, 'question')];
  const questions = [...new Set(runs.flatMap(({ scores }) => [...scores.keys()]))].map((id) => {
    return { id, domain: domains.get(id) ?? '', text: questionTexts.get(id) ?? '', cells: [] as Cell[][] };
  });

  const { indexes, store } = textTable();
  for (const run of runs) {
    const rows = new Map(run.rows.map((row) => [keyOf(row), row]));
    const traced = new Map<string, Cell['blocks']>();
    for await (const trace of tracesOf(run)) {
      if (!trace.redacted) traced.set(keyOf(trace), store(conversationOf(trace)));
    }
    for (const { id, cells } of questions) {
      const cellOf = (status: Status, repeat: number): Cell => {
        const row = rows.get(keyOf({ id, repeat }));
        const asked = row?.question ? [{ label: 'question', text: questionOf(row) }] : [];
        const replies = traced.get(keyOf({ id, repeat })) ?? store(row ? excerptsOf(row) : []);
        const outcome = row ? outcomeOf(row) : status;
        return {
          repeat,
          status,
          letter: row?.predicted_letter ?? null,
          outcome,
          blocks: [...store(asked), ...replies],
        };
      };
      cells.push(
        (run.scores.get(id) ?? []).flatMap((status, repeat) => (status ? [cellOf(status, repeat)] : [])),
      );
    }
  }

  const topologies = runs.map(({ summary, name }) => summary?.setup?.topology ?? name);
  const names = allDiffer(topologies) ? topologies : runs.map(({ name }) => name);
  return {
    runs: runs.map((run, index) => viewOf(run, names[index] ?? run.name, domains)),
    questions,
    texts: [...indexes.keys()],
    holdsText: indexes.size > 0,
  };
}
