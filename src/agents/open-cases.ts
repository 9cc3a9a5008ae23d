import type { CaseContext } from '../core/case-context.ts';
import { caseScope } from '../core/case-scope.ts';
import type { Message } from '../core/chat.ts';
import { listSaid } from '../core/events.ts';
import { TaskError } from '../util/errors.ts';

// A shared client or queue can send one case's request through another's `fetch`. This tells whose request it is.

/** A shorter question may stand in another's request by chance. */
const SHORTEST_MARK = 8;

const STRAY =
  "A model request came through the fetch of another case, as it does behind a shared queue or client. Give each request the fetch of its own case's context, and await it before answering.";

/** A case whose agent is running. */
export interface OpenCase {
  context: CaseContext;
  /** The longest text in its input, by which its requests are known. */
  mark: string;
  /** How many model requests it is waiting for. */
  waiting: number;
  fail(error: unknown): void;
}

export const openCases = new Set<OpenCase>();

export function findMark(input: unknown): string {
  if (!(input instanceof Object)) return typeof input === 'string' ? input.trim() : '';
  return Object.values(input)
    .map(findMark)
    .reduce((longest, text) => (text.length > longest.length ? text : longest), '');
}

function isAsked({ mark }: Pick<OpenCase, 'mark'>, messages: Message[]): boolean {
  return messages.some(({ role, content }) => role === 'user' && content.includes(mark));
}

function findCaller<T extends OpenCase>(): T | undefined {
  const context = caseScope.getStore()?.context;
  return [...openCases].find((open) => open.context === context) as T | undefined;
}

/** The cases that may be waiting for a request to no model, which came through the `fetch` of `bound`. */
export function listSenders(bound?: OpenCase): CaseContext[] {
  const known = [bound, findCaller()].filter((item): item is OpenCase => openCases.has(item as OpenCase));
  return [...new Set(known.length > 0 ? known : openCases)].map(({ context }) => context);
}

/**
 * The case that a model request is for: `bound`, whose `fetch` it came through, unless that is a client which another
 * case is using. Where it may be for a third, that one is voided, since it would be scored without its reply.
 */
export function findAsker<T extends OpenCase>(bound: T, messages: Message[]): T {
  if (openCases.has(bound) && isAsked(bound, messages)) return bound;
  const caller = findCaller<T>();
  const asker = caller && (!openCases.has(bound) || isAsked(caller, messages)) ? caller : bound;
  // In a conversation, an agent may send the user's latest message alone.
  const latest = asker.context.question.user && listSaid(asker.context.events).at(-1)?.content;
  const isOwn = isAsked(asker, messages) || Boolean(latest && isAsked({ mark: latest }, messages));
  const isOpen = openCases.has(asker);
  if (isOpen && isOwn) return asker;

  const idle = [...openCases].filter((open) => open !== asker && open.waiting === 0);
  const named = idle.filter((open) => open.mark.length >= SHORTEST_MARK && isAsked(open, messages));
  for (const open of named.length > 0 || isOpen || isOwn ? named : idle) open.fail(new TaskError(STRAY));
  return asker;
}
