import { formatPercent, pluralize } from '../util/text.ts';
import type { Comparison } from './comparison.ts';
import {
  findObstacle,
  judgeAccuracyChange,
  judgeDrop,
  judgeIncrease,
  judgeScorers,
  listDoubts,
} from './gate-baseline.ts';
import { type Evidence, type Finding, formatScope, type Gates, type Verdict } from './gate-evidence.ts';
import {
  countAlwaysRight,
  countAnswers,
  judgeCount,
  judgeMean,
  judgeMustPass,
  judgeRate,
} from './gate-thresholds.ts';
import type { Metrics } from './metrics.ts';

const GRAVEST_FIRST: Verdict[] = ['fail', 'inconclusive', 'pass', 'ungated'];
const EXIT_CODES = { pass: 0, ungated: 0, fail: 1, inconclusive: 2 } as const;

export function combineVerdicts(judged: { verdict: Verdict }[]): Verdict {
  return GRAVEST_FIRST.find((gravest) => judged.some(({ verdict }) => verdict === gravest)) ?? 'ungated';
}

export function toExitCode(...judged: { verdict: Verdict }[]): 0 | 1 | 2 {
  return EXIT_CODES[combineVerdicts(judged)];
}

/** It failed its gate, or did not pass against its baseline, so it must not become the next baseline unasked. */
export function isRejected({ verdict, baseline }: { verdict?: Verdict; baseline?: unknown }): boolean {
  return verdict === 'fail' || (verdict === 'inconclusive' && Boolean(baseline));
}

/** Of the rows that were no error, more than half. */
export function isMostlyRefused({ n, by_status }: Pick<Metrics, 'n' | 'by_status'>): boolean {
  return by_status.refused > (n - by_status.error) / 2;
}

type Judge<Value> = (value: Value, evidence: Evidence, gates: Gates) => Finding[];

/** For a gate on the comparison. Where that can give no verdict, the baseline's own gate says why. */
function compared<Value>(
  option: string,
  judge: (value: Value, comparison: Comparison, evidence: Evidence) => Finding[],
): Judge<Value> {
  return (value, evidence, { baseline }) => {
    const { comparison } = evidence;
    if (!baseline) return [['inconclusive', `${option} needs a baseline.`]];
    return comparison && !findObstacle(comparison) ? judge(value, comparison, evidence) : [];
  };
}

const JUDGES: { [Name in keyof Gates]-?: Judge<NonNullable<Gates[Name]>> } = {
  mustPass: (names, evidence) => [judgeMustPass(names, evidence)],
  minAccuracy: (bound, evidence) => [
    judgeRate('Accuracy', 'minAccuracy', countAnswers(evidence.metrics.n_correct, evidence), bound, evidence),
  ],
  minPassAll: (bound, evidence) => [
    judgeRate('The share right in every repeat', 'minPassAll', countAlwaysRight(evidence), bound, evidence),
  ],
  minExtractionRate: (bound, evidence) => [
    judgeRate(
      'Extraction rate',
      'minExtractionRate',
      countAnswers(evidence.metrics.n_extracted, evidence),
      bound,
      evidence,
    ),
  ],
  minScore: (bounds, evidence) =>
    Object.entries(bounds).map(([scorer, bound]) => judgeMean(scorer, bound, evidence)),
  baseline(baseline, evidence, gates) {
    const { comparison } = evidence;
    if (typeof baseline === 'string' || !comparison) return [['inconclusive', String(baseline)]];
    const obstacle = findObstacle(comparison);
    if (obstacle) return [obstacle];
    return [
      judgeAccuracyChange(comparison, evidence),
      ...judgeScorers(comparison, baseline, gates.gateScorers, evidence),
    ];
  },
  maxDrop: compared('maxDrop', (...given) => [judgeDrop(...given)]),
  // It only chooses what the baseline's gate judges.
  gateScorers: compared('gateScorers', () => []),
  maxCostIncrease: compared('maxCostIncrease', (share, comparison) => [
    judgeIncrease('maxCostIncrease', ['cost', 'tokens'], share, comparison),
  ]),
  maxLatencyIncrease: compared('maxLatencyIncrease', (share, comparison) => [
    judgeIncrease('maxLatencyIncrease', ['latency'], share, comparison),
  ]),
  minQuestions: (count, evidence, gates) => [judgeCount(count, listSetGates(gates).length === 1, evidence)],
};

export function listSetGates(gates: Gates): (keyof Gates)[] {
  return (Object.keys(JUDGES) as (keyof Gates)[]).filter((name) => gates[name] !== undefined);
}

function judgeGates(gates: Gates, evidence: Evidence): Finding[] {
  const { metrics, comparison, missing, early } = evidence;
  const findings = listSetGates(gates).flatMap((name): Finding[] => {
    const predicted = missing > 0 && early?.[name];
    if (!predicted) return (JUDGES[name] as Judge<unknown>)(gates[name], evidence, gates);
    const gate = name === 'baseline' ? 'the comparison with the baseline' : name;
    const seen = `The accuracy of ${formatPercent(metrics.accuracy)} is partial, from ${metrics.n} of ${metrics.n + missing} answers.`;
    return [
      [
        predicted,
        `Stopped early: the whole run on ${formatScope(evidence)} would very likely ${predicted} ${gate}. ${seen}`,
      ],
    ];
  });
  return [
    ...findings,
    ...(comparison && !findObstacle(comparison) ? listDoubts(comparison, gates, evidence) : []),
  ];
}

function collectFindings(gates: Gates, evidence: Evidence): Finding[] {
  const { metrics, missing, demo, shard, early } = evidence;
  const gated = listSetGates(gates).length > 0;
  const scope = formatScope(evidence);

  if (gated && demo) {
    return [
      [
        'inconclusive',
        `No model is set, so the demo ran on ${scope}, and a gate never judges the demo. Set MODEL_ID and an endpoint, or MODEL_ID=local.`,
      ],
    ];
  }
  if (evidence.overBudget) {
    const done = `The run on ${scope} is unfinished, at ${metrics.n - metrics.n_errors} of ${metrics.n + missing} answers.`;
    return [
      ['inconclusive', evidence.overBudget],
      ['inconclusive', done],
    ];
  }
  if (missing > 0 && !(early && gated)) {
    return [
      [
        'inconclusive',
        `The run on ${scope} is unfinished: its accuracy is partial, from ${metrics.n} of ${metrics.n + missing} answers.`,
      ],
    ];
  }
  if (shard) {
    const errors = metrics.n_errors > 0 ? `, with ${pluralize(metrics.n_errors, 'error')}` : '';
    return [
      [
        errors ? 'inconclusive' : 'ungated',
        `Shard ${shard} holds ${scope}${errors}. Gates apply when the shards are merged.`,
      ],
    ];
  }
  if (metrics.n === 0) return [['inconclusive', `The run covers ${scope}, so there is nothing to judge.`]];
  if (metrics.n_errors === metrics.n) {
    return [['inconclusive', `Every case on ${scope} ended in an error, so there is nothing to judge.`]];
  }
  if (isMostlyRefused(metrics)) {
    const refused = `${metrics.by_status.refused} of ${pluralize(metrics.n, 'answer')}`;
    return [
      ['inconclusive', `The provider's filter refused ${refused}, so the run says little about the model.`],
    ];
  }
  if (gated && evidence.lastFailed)
    return [['inconclusive', `--lastFailed chose ${scope} by their last outcome, so no gate judges them.`]];
  if (gated) return judgeGates(gates, evidence);
  return metrics.n_errors > 0
    ? [
        [
          'inconclusive',
          `No gate is set, but the run on ${scope} has ${pluralize(metrics.n_errors, 'error')}, so its accuracy may be too low.`,
        ],
      ]
    : [['ungated', `No gate is set. The run covers ${scope}.`]];
}

/** The gravest finding decides, and its reason comes first. */
export function decideVerdict(gates: Gates, evidence: Evidence): { verdict: Verdict; reasons: string[] } {
  const findings = collectFindings(gates, evidence).sort(
    ([a], [b]) => GRAVEST_FIRST.indexOf(a) - GRAVEST_FIRST.indexOf(b),
  );
  return { verdict: findings[0]?.[0] ?? 'ungated', reasons: findings.map(([, reason]) => reason) };
}
