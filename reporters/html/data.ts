import { statSync } from 'node:fs';
import { type CaseResult, type Status, totalUsage } from '../../src/core/case-result.ts';
import {
  type Accuracy,
  computeAccuracy,
  computeMetrics,
  listBreakdowns,
  type Metrics,
} from '../../src/results/metrics.ts';
import { type NamedRun, shortenNames } from '../../src/results/names.ts';
import { caseKey, readTraces } from '../../src/results/read.ts';
import { redactResult } from '../../src/results/redact.ts';
import type { ScorerMetric } from '../../src/results/scorer-metrics.ts';
import { mean, sum } from '../../src/results/statistics.ts';
import { listFurtherMetrics } from '../../src/results/summary.ts';
import { clip } from '../../src/util/text.ts';
import { type Block, formatConversation, formatQuestion, formatRowReplies } from '../conversation.ts';
import { listTaskFacts, nameData, nameModels } from '../labels.ts';
import { formatOutcome } from '../outcome.ts';
import { listPairs, type PairView } from './pairs.ts';

/** One answer of one run. Its texts are indexes into the report's `texts`. */
export interface CaseView {
  repeat: number;
  status: Status;
  letter: string | null;
  outcome: string;
  blocks: [label: string, text: number][];
}

export interface RunView extends Accuracy {
  name: string;
  /** The model and the data, where the set-up is known. */
  about: string;
  partial: boolean;
  verdict: string | null;
  reasons: string[];
  /** For one answer, on average. Null when the server reported none. */
  tokens: number | null;
  /** When and at which commit it ran, where its summary says. */
  createdAt: string | null;
  commit: string | null;
  /** Runs with the same data, model and topology make a line over time. */
  series: string;
  /** Dollars for the whole run. */
  cost: number | null;
  seconds: number | null;
  /** The mean of each scorer that accuracy does not tell. */
  means: [scorer: string, metric: ScorerMetric][];
  domains: [string, Accuracy][];
}

export interface QuestionView {
  id: string;
  domain: string;
  text: string;
  /** Its options, for the search. */
  options: string;
  /** A list for each run, with an answer for each repeat. */
  cells: CaseView[][];
}

/** What the page's scripts, in `browser/`, are given. */
export interface Report {
  runs: RunView[];
  questions: QuestionView[];
  /** By the run that is chosen, then by the run that is set against it. A large report has only the first list. */
  pairs: PairView[][];
  /** Each text once, since prompts and questions recur in every conversation. */
  texts: string[];
  holdsText: boolean;
  /** Some transcripts were cut to keep the page small. */
  shortened: boolean;
}

/** A browser has to hold all of the page's text. */
const MAX_CHARACTERS = 25e6;
const MIN_BLOCK_LENGTH = 200;

interface TextTable {
  indexes: Map<string, number>;
  shortened: boolean;
  store(blocks: Block[]): CaseView['blocks'];
}

/** Runs that are too large for one page give each conversation an equal share of it, and each message too. */
function createTextTable(runs: NamedRun[]): TextTable {
  const sizes = runs.map(({ tracesPath, rows }) => {
    return tracesPath
      ? statSync(tracesPath).size
      : sum(rows.flatMap(formatRowReplies).map(({ text }) => text.length));
  });
  const share =
    sum(sizes) > MAX_CHARACTERS ? MAX_CHARACTERS / sum(runs.map(({ rows }) => rows.length)) : Infinity;
  const table: TextTable = {
    indexes: new Map(),
    shortened: false,
    store(blocks) {
      const fits = sum(blocks.map(({ text }) => text.length)) <= share;
      const most = fits ? Infinity : Math.max(MIN_BLOCK_LENGTH, Math.floor(share / blocks.length));
      return blocks.map(({ label, text: whole }) => {
        const text = clip(whole, most);
        table.shortened ||= text !== whole;
        if (!table.indexes.has(text)) table.indexes.set(text, table.indexes.size);
        return [label, table.indexes.get(text) as number];
      });
    },
  };
  return table;
}

/** Errors and replies without token counts would pull the mean down. A summary alone cannot leave them out. */
function averageTokens(rows: CaseResult[], summary: NamedRun['summary']): number | null {
  const counts = rows
    .filter(({ status }) => status !== 'error')
    .map((row) => totalUsage([row]).total_tokens)
    .filter(Boolean);
  if (counts.length > 0) return mean(counts);
  const { total_tokens, n, n_errors, n_without_usage, n_unmetered } = summary ?? {};
  return total_tokens && n && !n_errors && !n_without_usage && !n_unmetered ? total_tokens / n : null;
}

function buildRun(
  { summary, rows, scores, partial }: NamedRun,
  name: string,
  domains: Map<string, string>,
): RunView {
  const accuracy = computeAccuracy(scores);
  // The reference records no domain, but another run may know it.
  const placed = rows.map((row) => ({ ...row, domain: domains.get(row.id) ?? '' }));
  const metrics: Partial<Metrics> = rows.length > 0 ? computeMetrics(placed) : (summary ?? {});
  const { by_domain = {} } = metrics;
  const further = listBreakdowns(metrics).flatMap(([key, groups]) =>
    Object.entries(groups).map(([value, figures]): [string, Accuracy] => [`${key}: ${value}`, figures]),
  );
  return {
    ...accuracy,
    name,
    about: [
      summary?.setup && nameModels(summary.setup),
      ...(summary?.setup ? [...nameData(summary.setup), ...listTaskFacts(summary.setup)] : []),
      summary?.demo && 'the demo',
    ]
      .filter(Boolean)
      .join(' · '),
    partial,
    verdict: summary?.verdict ?? null,
    reasons: summary?.reasons ?? [],
    tokens: averageTokens(rows, summary),
    createdAt: summary?.created_at ?? null,
    commit: summary?.commit ?? null,
    series: [summary?.setup?.data, summary?.model_name, summary?.setup?.topology].filter(Boolean).join(' · '),
    cost: metrics.cost_usd ?? null,
    seconds: summary?.total_s ?? null,
    means: listFurtherMetrics({ ...metrics, setup: summary?.setup }),
    domains: [...Object.entries(by_domain).filter(([domain]) => domain), ...further],
  };
}

function firstKnown(rows: CaseResult[], field: 'domain' | 'question'): Map<string, string> {
  return new Map(rows.toReversed().flatMap((row) => (row[field] ? [[row.id, row[field]]] : [])));
}

export async function buildReport(given: NamedRun[], redact: boolean): Promise<Report> {
  const runs = redact
    ? given.map((run) => ({ ...run, rows: run.rows.map(redactResult), tracesPath: undefined }))
    : given;
  const everyRow = runs.flatMap(({ rows }) => rows);
  const [domains, questionTexts] = [firstKnown(everyRow, 'domain'), firstKnown(everyRow, 'question')];
  const options = new Map(everyRow.map(({ id, choices }) => [id, choices.join('\n')]));
  const questions = [...new Set(runs.flatMap(({ scores }) => [...scores.keys()]))].map((id) => {
    return {
      id,
      domain: domains.get(id) ?? '',
      text: questionTexts.get(id) ?? '',
      options: options.get(id) ?? '',
      cells: [] as CaseView[][],
    };
  });

  const table = createTextTable(runs);
  const { indexes, store } = table;
  for (const run of runs) {
    const rows = new Map(run.rows.map((row) => [caseKey(row), row]));
    const traced = new Map<string, CaseView['blocks']>();
    const outcomes = new Map<string, string>();
    for await (const trace of readTraces(run)) {
      const row = rows.get(caseKey(trace));
      if (row) outcomes.set(caseKey(trace), formatOutcome(row, trace).join('\n'));
      if (!trace.redacted) traced.set(caseKey(trace), store(formatConversation(trace)));
    }
    for (const { id, cells } of questions) {
      const buildAnswer = (status: Status, repeat: number): CaseView => {
        const row = rows.get(caseKey({ id, repeat }));
        const asked = row?.question ? [{ label: 'question', text: formatQuestion(row) }] : [];
        const replies = traced.get(caseKey({ id, repeat })) ?? store(row ? formatRowReplies(row) : []);
        const outcome =
          outcomes.get(caseKey({ id, repeat })) ?? (row ? formatOutcome(row).join('\n') : status);
        return {
          repeat,
          status,
          letter: row?.choices.length && row.answer?.length === 1 ? row.answer : null,
          outcome,
          blocks: [...store(asked), ...replies],
        };
      };
      cells.push(
        (run.scores.get(id) ?? []).flatMap((status, repeat) => (status ? [buildAnswer(status, repeat)] : [])),
      );
    }
  }

  const names = shortenNames(runs);
  return {
    runs: runs.map((run, index) => buildRun(run, names[index] ?? run.name, domains)),
    questions,
    pairs: listPairs(runs),
    texts: [...indexes.keys()],
    holdsText: indexes.size > 0,
    shortened: table.shortened,
  };
}
