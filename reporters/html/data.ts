import type { Prediction, Status } from '../../src/core/case-result.ts';
import { type Accuracy, computeAccuracy, computeMetrics } from '../../src/results/metrics.ts';
import { allDiffer, type NamedRun } from '../../src/results/names.ts';
import { caseKey, readTraces } from '../../src/results/read.ts';
import { redactedPrediction } from '../../src/results/redact.ts';
import { SetupError } from '../../src/util/errors.ts';
import {
  type Block,
  formatConversation,
  formatExcerpts,
  formatOutcome,
  formatQuestion,
} from '../conversation.ts';

/** One answer of one run. Its texts are indexes into the report's `texts`. */
interface Answer {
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
  questions: { id: string; domain: string; text: string; cells: Answer[][] }[];
  /** Each text once, since prompts and questions recur in every conversation. */
  texts: string[];
  holdsText: boolean;
}

/** Of distinct text. A browser has to hold all of it. */
const MAX_CHARACTERS = 400e6;

function createTextTable(): { indexes: Map<string, number>; store(blocks: Block[]): Answer['blocks'] } {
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

function describeRun(
  { summary, rows, scores, partial }: NamedRun,
  name: string,
  domains: Map<string, string>,
): RunView {
  const accuracy = computeAccuracy(scores);
  // The reference records no domain, but another run may know it.
  const placed = rows.map((row) => ({ ...row, domain: domains.get(row.id) ?? '' }));
  const { total_tokens, by_domain = {} } = rows.length > 0 ? computeMetrics(placed) : (summary ?? {});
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

export async function buildReport(given: NamedRun[], redact: boolean): Promise<Report> {
  const runs = redact
    ? given.map((run) => ({ ...run, rows: run.rows.map(redactedPrediction), tracesPath: undefined }))
    : given;
  const everyRow = runs.flatMap(({ rows }) => rows);
  const [domains, questionTexts] = [firstKnown(everyRow, 'domain'), firstKnown(everyRow, 'question')];
  const questions = [...new Set(runs.flatMap(({ scores }) => [...scores.keys()]))].map((id) => {
    return { id, domain: domains.get(id) ?? '', text: questionTexts.get(id) ?? '', cells: [] as Answer[][] };
  });

  const { indexes, store } = createTextTable();
  for (const run of runs) {
    const rows = new Map(run.rows.map((row) => [caseKey(row), row]));
    const traced = new Map<string, Answer['blocks']>();
    for await (const trace of readTraces(run)) {
      if (!trace.redacted) traced.set(caseKey(trace), store(formatConversation(trace)));
    }
    for (const { id, cells } of questions) {
      const buildAnswer = (status: Status, repeat: number): Answer => {
        const row = rows.get(caseKey({ id, repeat }));
        const asked = row?.question ? [{ label: 'question', text: formatQuestion(row) }] : [];
        const replies = traced.get(caseKey({ id, repeat })) ?? store(row ? formatExcerpts(row) : []);
        const outcome = row ? formatOutcome(row) : status;
        return {
          repeat,
          status,
          letter: row?.predicted_letter ?? null,
          outcome,
          blocks: [...store(asked), ...replies],
        };
      };
      cells.push(
        (run.scores.get(id) ?? []).flatMap((status, repeat) => (status ? [buildAnswer(status, repeat)] : [])),
      );
    }
  }

  const topologies = runs.map(({ summary, name }) => summary?.setup?.topology ?? name);
  const names = allDiffer(topologies) ? topologies : runs.map(({ name }) => name);
  return {
    runs: runs.map((run, index) => describeRun(run, names[index] ?? run.name, domains)),
    questions,
    texts: [...indexes.keys()],
    holdsText: indexes.size > 0,
  };
}
