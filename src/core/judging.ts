import { AsyncLocalStorage } from 'node:async_hooks';
import type { CaseContext } from './case-context.ts';
import type { ConversationEntry } from './case-result.ts';
import type { Message, Reply } from './chat.ts';
import { listConversation } from './events.ts';
import { askSideRole } from './side-roles.ts';
import { runUserCode } from './user-code.ts';

/** What a running scorer can ask of its case. */
export interface JudgeAccess {
  /** Undefined for a question of one turn. */
  conversation: ConversationEntry[] | undefined;
  /** Each `attempt` has a seed of its own. */
  ask(messages: Message[], attempt: number): Promise<Reply>;
  /** Makes the case an `error` row, even if a scorer around the judge swallows the error. Returns the error. */
  fail(error: unknown): unknown;
}

/** A judge finds its case here, so that it also works when another scorer calls it. */
export const judgeAccess = new AsyncLocalStorage<JudgeAccess>();

/** Runs one scorer, within the time limit and with a way to the judge's model. */
export function runScorer<T>(context: CaseContext, name: string, work: () => T | Promise<T>): Promise<T> {
  const conversation = context.question.user && listConversation(context.events);
  let rounds = 0;

  function fail(error: unknown): unknown {
    context.failures.push(error);
    return error;
  }

  function ask(messages: Message[], attempt: number): Promise<Reply> {
    return askSideRole(context, { role: 'judge', scorer: name, round: rounds++ }, messages, [attempt]);
  }

  return runUserCode(context, { kind: 'scorer', name }, ({ hold }) =>
    judgeAccess.run({ ask: (...asked) => hold(ask(...asked)), fail, conversation }, work),
  );
}
