import type { Variables } from './environment.ts';

export const GATES = [
  'minAccuracy',
  'minPassAll',
  'minExtractionRate',
  'minQuestions',
  'maxDrop',
  'baseline',
  'minScore',
  'mustPass',
  'gateScorers',
  'maxCostIncrease',
  'maxLatencyIncrease',
] as const;

/** The name under which some gate is set. The plugin asks this of every command, so it loads no schema. */
export function findGate(
  variables: Variables,
  options: Readonly<Record<string, unknown>>,
): string | undefined {
  const names = GATES.map((gate) => `EVAL_${gate.replace(/[A-Z]/g, '_$&').toUpperCase()}`);
  return names.find((name) => variables[name]) ?? GATES.find((gate) => options[gate] !== undefined);
}
