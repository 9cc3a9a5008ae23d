import { existsSync, readFileSync } from 'node:fs';
import type { Status } from '../core/case-result.ts';
import type { Spending } from '../core/chat.ts';
import type { SetupRecord } from '../core/setup.ts';
import type { Split } from '../core/task.ts';
import type { Interval } from '../results/statistics.ts';
import { SetupError } from '../util/errors.ts';
import { parseJson, writeJson } from '../util/files.ts';
import { hashJson } from '../util/hash.ts';
import type { Prompts } from './method.ts';

/** The version of every file in a job folder. Raise it only together with a migration. */
export const JOB_VERSION = 1;

/** The id of a condition, a cell, an evaluation or a selection. */
export function createId(identity: unknown): string {
  return hashJson(identity).slice(0, 24);
}

/** Demos are rendered into `roles`, which alone decides the hash. */
export interface Bundle {
  roles: Prompts;
  demos: never[];
  metadata: { hash: string };
}

export function createBundle(roles: Prompts): Bundle {
  return { roles, demos: [], metadata: { hash: hashJson(roles).slice(0, 16) } };
}

export interface Cell {
  method: string;
  dataset: string;
  topology: string;
  framework: string;
  team_size: number;
  communication: string;
  model: string;
}

export interface Budget {
  maximum: number;
  charged: number;
  remaining: number;
  reserved: number;
  attempted: number;
  successful: number;
  semantic_failures: number;
  infrastructure_failures: number;
  retries: number;
}

/** One rollout, without its text. An outage has no score. */
export interface ScoreRecord extends Spending {
  id: string;
  status: Status;
  score: number | null;
  /** Null too when the answer is no letter. */
  predicted_letter: string | null;
}

export interface CurvePoint {
  rollouts: number;
  bundle: string;
  score: number;
  /** The incumbent's score, as the method last measured it. */
  best_score: number;
}

export interface Job {
  cell: Cell;
  /** Jobs that differ only in their seed share it. */
  cell_id: string;
  optimizer_seed: number;
  in_grid: boolean;
  /** Each way in which the job leaves the reference's protocol. */
  nonconformities: string[];
  budget: number;
  margin: number;
  reflection: { model: string; context_limit: number } | null;
  setup: SetupRecord;
  seed_bundle: Bundle;
  condition_id: string;
  split_sizes: Record<Split, number>;
}

/** How many replies were asked for, and how many were cut, refused or unclear. */
export type ReadingCounts = Record<'proposals' | 'verdicts', { asked: number; unreadable: number }>;

export interface Optimization {
  status: 'completed';
  /** An outage stops the job until it is run again, so a finished search has none. */
  failure_kind: null;
  stop_reason: string;
  incumbent_bundle: Bundle;
  usage: Record<'task' | 'judge' | 'reflection', Spending>;
  budget: Budget;
  /** A stored `optimization.json` may lack it. */
  readings?: ReadingCounts;
}

interface Evaluation {
  identity: { condition_id: string; split: Split; optimizer_seed: number; bundle: string };
  /** Absent means 1. */
  extractor_version?: number;
  records: ScoreRecord[];
  usage: Spending;
}

export interface Selection {
  seed_bundle: Bundle;
  incumbent_bundle: Bundle;
  deployed_bundle: Bundle;
  selected_candidate: 'incumbent' | 'seed';
  fallback_reason: 'validation_tie' | 'validation_regression' | 'validation_margin' | null;
  baseline_validation_score: number;
  incumbent_validation_score: number;
  validation_delta: number;
  validation_delta_ci95: Interval;
  selection_id: string;
}

/** The figures are null while any rollout lacks a score. */
export interface TestSummary {
  baseline_mean: number | null;
  deployed_mean: number | null;
  delta_pp: number | null;
  delta_pp_ci95: Interval | null;
  mcnemar_p: number | null;
  valid_for_aggregation: boolean;
}

export interface Test extends TestSummary {
  selection_id: string;
  example_ids: string[];
  baseline_scores: (number | null)[];
  deployed_scores: (number | null)[];
}

/** It holds no prompt or question text, so it can be shared. */
export interface Result extends Pick<Job, 'cell_id' | 'optimizer_seed' | 'nonconformities'> {
  grid_cell: Cell;
  data: string;
  protocol_conformant: boolean;
  optimization: Omit<Optimization, 'incumbent_bundle'>;
  selection: Omit<Selection, `${string}_bundle`>;
  test: Test;
}

export interface Artifacts {
  job: Job;
  optimization: Optimization;
  selection: Selection;
  test: Test;
  result: Result;
  evaluation: Evaluation;
  bundle: Bundle;
  optimizer_result: Pick<Optimization, 'stop_reason' | 'incumbent_bundle'>;
  learning_curve: { points: CurvePoint[] };
}

/** Seals the content with its hash. */
export function writeArtifact<Kind extends keyof Artifacts>(
  path: string,
  kind: Kind,
  content: Artifacts[Kind],
): void {
  const body = { schema: `vitest-proctor/${kind}`, format_version: JOB_VERSION, ...content };
  writeJson(path, { ...body, sha256: hashJson(body) });
}

/** Undefined when there is no such file. */
export function readArtifact<Kind extends keyof Artifacts>(
  path: string,
  kind: Kind,
): Artifacts[Kind] | undefined {
  if (!existsSync(path)) return undefined;
  const { sha256, ...body } = Object(parseJson(readFileSync(path, 'utf8'))) as Record<string, unknown>;
  const { schema, format_version, ...content } = body;
  if (Number(format_version) > JOB_VERSION) {
    throw new SetupError(`${path} was written by a newer vitest-proctor. Upgrade to use it.`);
  }
  if (schema !== `vitest-proctor/${kind}` || sha256 !== hashJson(body)) {
    throw new SetupError(
      `${path} is damaged, edited or not ours: it does not match its seal. Restore it, or use another folder.`,
    );
  }
  return content as unknown as Artifacts[Kind];
}
