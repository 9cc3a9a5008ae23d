// The reference's constants, and the values that flags take. `--help` reads them, so this file imports nothing.

export const FULL_BUDGET = 600;
export const MAX_BUDGET = 1_000_000;
export const GRID_SEEDS = [0, 1, 2];
export const MODEL_ALIASES = { qwen: 'Qwen/Qwen3.5-9B', llama: 'meta-llama/Llama-3.1-8B-Instruct' };
export const FRAMEWORKS = ['langgraph', 'crewai', 'autogen', 'openai_agents'] as const;
export const PHASES = ['all', 'optimize', 'validate', 'test'] as const;
/** The values of `--family`: which tests Holm's correction covers together. */
export const HOLM_SCOPES = ['task', 'method', 'none'] as const;

export type Phase = (typeof PHASES)[number];
export type HolmScope = (typeof HOLM_SCOPES)[number];
