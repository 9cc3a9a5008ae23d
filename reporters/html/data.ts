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
import { toComparisonSide } from '../../src/results/sides.ts';
import { mean, sum } from '../../src/results/statistics.ts';
import { clip } from '../../src/util/text.ts';
import { formatComparison, formatMovedBaseline } from '../comparison.ts';
import {
  type Block,
  formatConversation,
  formatQuestion,
  formatRowReplies,
  formatWholeAnswers,
} from '../conversation.ts';
import { listTaskFacts, nameData, nameModels } from '../labels.ts';
import { formatOutcome } from '../outcome.ts';
import { type Check, listChecks } from './checks.ts';
import { buildHistory, formatSelection, type History } from './history.ts';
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
  /** The run against its baseline, line by line. */
  baseline: string[];
  /** For one answer, on average. Null when the server reported none. */
  tokens: number | null;
  /** When and at which commit it ran, where its summary says. */
  createdAt: string | null;
  commit: string | null;
  /** As in `5 of 40 questions`, for a run on only some. */
  selection: string;
  /** Dollars for one answer, without the judge's and the simulated user's. */
  answerCost: number | null;
  /** Dollars for the whole run, and the parts of that which are theirs. */
  cost: number | null;
  sideCosts: [role: string, dollars: number][];
  seconds: number | null;
  checks: Check[];
  domains: [string, Accuracy][];
}

export interface QuestionView {
  id: string;
  domain: string;
  text: string;
  mustPass: boolean;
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
  history: History;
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

/** Gives a reply's tool calls a block of their own, which the page never reads as Markdown. */
function splitCalls({ label, text, calls }: Block): Block[] {
  if (!calls) return [{ label, text }];
  return [
    { label, text: text.slice(0, -calls.length).trimEnd() },
    { label: label.replace(/assistant$/, 'tool call'), text: calls },
  ].filter((block) => block.text);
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

function buildRun(run: NamedRun, name: string, domains: Map<string, string>): RunView {
  const { summary, rows, scores, partial } = run;
  const accuracy = computeAccuracy(scores);
  // The reference records no domain, but another run may know it.
  const placed = rows.map((row) => ({ ...row, domain: domains.get(row.id) ?? '' }));
  const metrics: Partial<Metrics> = rows.length > 0 ? computeMetrics(placed) : (summary ?? {});
  const { by_domain = {} } = metrics;
  const further = listBreakdowns(metrics).flatMap(([key, groups]) =>
    Object.entries(groups).map(([value, figures]): [string, Accuracy] => [`${key}: ${value}`, figures]),
  );
  const sideUsages = Object.entries({ judge: metrics.judge_usage, 'simulated user': metrics.user_usage });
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
    baseline: [
      ...(summary?.baseline ? formatComparison(summary.baseline, 20) : []),
      ...formatMovedBaseline(summary ?? {}),
    ],
    tokens: averageTokens(rows, summary),
    createdAt: summary?.created_at ?? null,
    commit: summary?.commit ?? null,
    selection: formatSelection(run),
    answerCost: toComparisonSide(name, run).cost ?? null,
    cost: metrics.cost_usd ?? null,
    sideCosts: sideUsages.flatMap(([role, usage]) => (usage?.cost_usd ? [[role, usage.cost_usd]] : [])),
    seconds: summary?.total_s ?? null,
    checks: listChecks(run, metrics),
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
  const mustPass = new Set(runs.flatMap(({ summary }) => summary?.must_pass ?? []));
  const questions = [...new Set(runs.flatMap(({ scores }) => [...scores.keys()]))].map((id) => {
    return {
      id,
      domain: domains.get(id) ?? '',
      text: questionTexts.get(id) ?? '',
      mustPass: mustPass.has(id),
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
      if (!trace.redacted) traced.set(caseKey(trace), store(formatConversation(trace).flatMap(splitCalls)));
    }
    for (const { id, cells } of questions) {
      const buildAnswer = (status: Status, repeat: number): CaseView => {
        const row = rows.get(caseKey({ id, repeat }));
        const asked = row?.question
          ? [{ label: 'question', text: formatQuestion(row) }, ...formatWholeAnswers(row)]
          : [];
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
    history: buildHistory(runs),
    texts: [...indexes.keys()],
    holdsText: indexes.size > 0,
    shortened: table.shortened,
  };
}
