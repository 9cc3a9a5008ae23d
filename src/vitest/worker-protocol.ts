import type { Rollout, SetupRecord } from '../core/case-result.ts';
import type { Variables } from '../options/environment.ts';
import type { OptionLayer } from '../options/resolve.ts';
import type { Baseline } from '../results/baseline.ts';
import type { RunFolder } from '../results/store/run-folder.ts';

// What passes between the plugin, the worker that runs the cases, and the reporter.

export const CONTEXT_KEY = 'vitest-proctor';
export const EVAL_FILES = '**/*.eval.{ts,mts,cts,js,mjs,cjs}';
export const EVAL_SUFFIX = /\.eval\.[cm]?[jt]s$/;

/** The version of the headers and cases that blobs carry. */
export const HEADER_VERSION = 1;

export interface Shard {
  index: number;
  count: number;
}

/** From the plugin to the worker. */
export interface Context {
  root: string;
  flags: OptionLayer;
  pluginOptions: OptionLayer;
  /** The true values of the variables that the host's `test.env` replaces in every worker. */
  shadowed: Variables;
  /** Where `results/latest` led when the command began. */
  latest: string | undefined;
  watching: boolean;
  /** The cases may end up in Vitest's UI, live or as a report, and so need their conversations laid out. */
  readable: boolean;
  shard: Shard | undefined;
  /** The `-t` filter, on which the shards of one run must agree. */
  pattern: string;
  /** The eval files that the command names. */
  files: string[];
  /** A hash of those, the filter and the shard. */
  command: string;
  /** A blob is being written, so a merge can judge this shard. */
  blob: boolean;
  /** The terminal's width, which a worker cannot see. */
  columns: number | undefined;
}

/** One topology's share of an eval. */
export interface Part {
  setup: SetupRecord;
  baseline: Baseline | undefined;
  /** Questions left after every filter. */
  selected: number;
  seconds: number;
  early?: 'pass' | 'fail';
}

/** From the worker to the reporter, on the suite of a `describeEval`. It holds no question text. */
export interface Header {
  format_version: number;
  /** The file's path without its suffix, and a number for each later eval in that file. */
  name: string;
  /** Equal in all shards of one run: a hash of the set-up and of the questions before they were split. */
  fingerprint: string;
  shard: Shard | undefined;
  /** Gate and output options, which the merge step may override. */
  options: OptionLayer;
  available: number;
  skipped: number;
  demo: boolean;
  parts: Part[];
  /** Absent until the first case starts. */
  run?: RunFolder;
}

/** From the worker to the reporter, on a case. `position` is the question's place in the selection. */
export interface Row extends Rollout {
  position: number;
}

export interface Meta {
  proctorRun?: Header;
  proctor?: Row;
}
