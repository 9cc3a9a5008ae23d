import { SetupError } from '../util/errors.ts';
import { judge } from './judge.ts';
import { mathEquivalent } from './math-equivalent.ts';
import { numeric } from './numeric.ts';
import { exact, includes, tokenF1 } from './text.ts';
import { calledBefore, calledTools } from './tool-calls.ts';

const MAKERS: unknown[] = [
  exact,
  includes,
  tokenF1,
  numeric,
  mathEquivalent,
  judge,
  calledTools,
  calledBefore,
];

/** Refuses `exact` in place of `exact()`, which would fail each case after it had been paid for. */
export function checkCalled(caller: string, scorers: Record<string, { name: string }>): void {
  const uncalled = Object.entries(scorers).find(([, scorer]) => MAKERS.includes(scorer));
  if (uncalled)
    throw new SetupError(
      `${caller}: the scorer ${uncalled[0]} lacks its brackets. Write ${uncalled[1].name}().`,
      'INVALID_OPTION',
    );
}
