export type { Agent, AgentOptions, Outcome, Team, Topology, Turn } from './core/topology.ts';
export type { EvalOptions } from './options/eval-options.ts';
export { type EvalResult, runEval } from './run-eval.ts';
export { gpqa } from './tasks/gpqa/index.ts';
export { describeEval } from './vitest/describe-eval.ts';
