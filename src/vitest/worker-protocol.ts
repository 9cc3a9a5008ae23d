import { basename } from 'node:path';
import type { CaseResult } from '../core/case-result.ts';
import type { Estimate } from '../engine/estimate.ts';
import type { FinishedRun } from '../engine/finish.ts';
import type { ShardCase } from '../engine/merge.ts';
import type { Command, EvalHeader } from '../engine/plan.ts';
import { pathWithin } from '../util/paths.ts';

// What passes between the plugin, the worker that runs the cases, and the reporter.

export const CONTEXT_KEY = 'vitest-proctor';
export const EVAL_FILES = '**/*.eval.{ts,mts,cts,js,mjs,cjs}';
export const EVAL_SUFFIX = /\.eval\.[cm]?[jt]s$/;

/** The errors that a case raises on purpose. An outage has a name of its own, and no expected letter. */
export const CASE_ERRORS = {
  wrong: 'WrongAnswer',
  unextracted: 'NoAnswer',
  truncated: 'Truncated',
  refused: 'Refused',
  error: 'EndpointError',
  task: 'TaskError',
};

/** From the plugin to the worker. */
export interface Context extends Command {
  /** The eval files that the command names. */
  files: string[];
  /** The cases may end up in Vitest's UI, live or as a report, and so need their conversations laid out. */
  showsConversations: boolean;
  /** The UI gets a row for each verdict, above the cases. */
  showsVerdicts: boolean;
  /** A blob or a JSON report is being written, which holds each case's row and trace. */
  reportsResults: boolean;
  /** The terminal's width, which a worker cannot see. */
  columns: number | undefined;
}

/** From the worker to the reporter, on the suite of a `describeEval`. */
export interface SuiteMeta {
  proctorRun?: Partial<EvalHeader> & {
    finished?: FinishedRun;
    /** In place of that, for a dry run. */
    estimate?: Estimate;
    /** Its traces did not all fit into the blob. */
    oversized?: boolean;
  };
}

/** From the worker to the reporter, on a case. Only a report needs more than the outcome. */
export interface CaseMeta {
  /** Marks a row that is no case, but stands for the verdict of the part that it names. */
  proctorVerdict?: string;
  proctor?: Pick<CaseResult, 'id' | 'repeat' | 'status' | 'expected' | 'answer'> &
    Partial<ShardCase> & { isTrial?: true };
}

/** The file's path without its suffix, and a number for each later eval in that file. */
export function nameEval(root: string, file: string, ordinal = 0): string {
  const stem = (pathWithin(root, file) ?? basename(file)).replace(EVAL_SUFFIX, '');
  return stem.replace(/^evals[/\\]/, '').replace(/[/\\]/g, '-') + (ordinal > 0 ? `-${ordinal + 1}` : '');
}
