import type { CaseContext } from './case-context.ts';
import type { CaseSettings } from './case-settings.ts';
import type { Outcome } from './topology.ts';

/** One way to answer a task: a topology or a user's agent, with its prompts and settings. */
export interface Variant extends CaseSettings {
  solve(context: CaseContext): Promise<Outcome>;
}
