import type { CaseResult } from '../core/case-result.ts';
import type { SetupRecord } from '../core/setup.ts';
import { formatCount, pluralize } from '../util/text.ts';
import type { Comparison } from './comparison.ts';
import type { Metrics } from './metrics.ts';
import type { ComparisonSide } from './sides.ts';

/** The gates' options, with the baseline read. */
export interface Gates {
  mustPass?: string[];
  minAccuracy?: number;
  minPassAll?: number;
  minExtractionRate?: number;
  minScore?: Record<string, number>;
  /** Text says why there is none, although one is named. */
  baseline?: ComparisonSide | string;
  maxDrop?: number;
  gateScorers?: string[];
  maxCostIncrease?: number;
  maxLatencyIncrease?: number;
  minQuestions?: number;
}

export type Verdict = 'pass' | 'fail' | 'inconclusive' | 'ungated';

export type Finding = [verdict: Verdict, reason: string];

/** By gate, what the first answers predict of the whole run. */
export type EarlyVerdicts = Partial<Record<keyof Gates, 'pass' | 'fail'>>;

/** How much of the data a run covers, and why not more. */
export interface Coverage {
  /** The n and the N of "n of N questions". */
  selected: number;
  available: number;
  /** The demo ran for lack of configuration. */
  demo?: boolean;
  lastFailed?: boolean;
  /** As in `1/3`. */
  shard?: string;
  /** Why `earlyStop` stopped it. */
  early?: EarlyVerdicts;
  /** Why `maxCost` stopped it. */
  overBudget?: string;
}

/** What the gates judge. */
export interface Evidence extends Coverage {
  rows: Pick<CaseResult, 'id' | 'domain' | 'status' | 'scores'>[];
  setup?: SetupRecord;
  metrics: Metrics;
  comparison: Comparison | undefined;
  /** Rows that were never finished. */
  missing: number;
}

export function formatScope({ selected, available }: Evidence): string {
  return `${formatCount(selected)} of ${pluralize(available, 'question')}`;
}
