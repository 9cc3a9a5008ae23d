import type { CaseContext } from '../core/case-context.ts';
import { caseScope, runningCode, type UserCode, unsettledCode } from '../core/case-scope.ts';
import type { Message } from '../core/chat.ts';
import { listReplies, listSaid } from '../core/events.ts';
import { CASE_OVER } from '../core/user-code.ts';
import { findPathUnder, type ModelRequest } from './model-requests.ts';

// A shared client or queue sends one case's request through another's `fetch`, or in another's scope, or in none.
// This tells whose request it is, as far as that can be told.

/** A shorter question may stand in another's request by chance. */
const SHORTEST_MARK = 8;

/** Whom a model request is served and counted for. */
export interface Asker {
  code: UserCode;
  /** `known`: it is that code's. `likely`: it only holds that case's question. `none`: any open case may have sent it. */
  match: 'known' | 'likely' | 'none';
  /** The code in other cases that may be waiting for it. */
  listSuspects(): UserCode[];
}

function findLongestText(input: unknown): string {
  if (!(input instanceof Object)) return typeof input === 'string' ? input.trim() : '';
  return Object.values(input)
    .map(findLongestText)
    .reduce((longest, text) => (text.length > longest.length ? text : longest), '');
}

/** The longest text in a case's input, by which its requests are known. */
export function findMark({ question, posed }: CaseContext): string {
  return findLongestText(question.given ? question.given.input : posed.prompt);
}

function holds(messages: Message[], text: string | undefined): boolean {
  return (
    text !== undefined && messages.some(({ role, content }) => role === 'user' && content.includes(text))
  );
}

/** In a conversation, an agent may send the user's latest message alone. */
function isAsked({ context }: UserCode, messages: Message[]): boolean {
  if (holds(messages, findMark(context))) return true;
  return Boolean(context.question.user) && holds(messages, listSaid(context.events).at(-1)?.content);
}

function isOpen({ stop }: UserCode): boolean {
  return !stop.signal.aborted;
}

function listOpen(): UserCode[] {
  return [...runningCode].filter(isOpen);
}

/** Whether all that runs here belongs to an eval, as in the worker of an eval file. */
export function isEvalWorker(): boolean {
  return Symbol.for('vitest-proctor.vitest') in globalThis;
}

/** Whether any of the user's code may be sending requests for a case, open or not. */
export function isAnyCodeAtWork(): boolean {
  return runningCode.size > 0 || unsettledCode.size > 0;
}

/** The cases whose code is waiting for something other than a model's reply that we know of. */
export function listIdleCases(): CaseContext[] {
  return [...new Set(listOpen().flatMap(({ waiting, context }) => (waiting === 0 ? context : [])))];
}

/** What a call left running, such as a server that `setup` started, works for whatever runs next in its case. */
function findHeir(code: UserCode): UserCode {
  if (runningCode.has(code) || code.kind === 'agent') return code;
  return [...runningCode].findLast(({ context }) => context === code.context) ?? code;
}

/** The code that a request seems to come from: `bound`, whose `fetch` it came through, and that of its scope. */
export function listSenders(bound?: UserCode): UserCode[] {
  return [bound, caseScope.getStore()?.code].flatMap((code) => (code ? findHeir(code) : []));
}

/** The cases that may be waiting for a request to no model. */
export function listWaitingCases(senders: UserCode[]): CaseContext[] {
  const open = senders.filter(isOpen);
  return [...new Set((open.length > 0 ? open : listOpen()).map(({ context }) => context))];
}

/** Lower for the likelier: it was given this server and model, and has had the fewest replies. */
function rank({ context }: UserCode, url: URL, asked: ModelRequest): number {
  const { baseURL, model } = context.variant.server;
  const misfits = Number(findPathUnder(baseURL, url) === undefined) + Number(asked.model !== model);
  return misfits * 1e6 + listReplies(context.events).length;
}

/** Undefined when no case can have sent it. `isBound`: it came through the `fetch` of a context. */
export function findAsker(
  senders: UserCode[],
  url: URL,
  request: ModelRequest,
  isBound: boolean,
): Asker | undefined {
  const { messages } = request;
  const sentAt = performance.now();

  /** A queue may have sent it in this code's scope for another, which has then done nothing since. */
  function toKnown(code: UserCode, couldSend: (other: UserCode) => boolean): Asker {
    const isSuspect = (other: UserCode): boolean =>
      other.context !== code.context &&
      other.kind === code.kind &&
      other.waiting === 0 &&
      other.changedAt <= sentAt &&
      couldSend(other);
    return {
      code,
      match: 'known',
      listSuspects: () => (isBound && isOpen(code) ? [] : listOpen().filter(isSuspect)),
    };
  }

  const own = senders.find((code) => isOpen(code) && isAsked(code, messages));
  if (own) return toKnown(own, (other) => isAsked(other, messages));
  const open = listOpen();
  const alike = open.filter(({ kind }) => kind === (senders[0]?.kind ?? kind));
  const isNamed = (code: UserCode): boolean =>
    code.waiting === 0 && findMark(code.context).length >= SHORTEST_MARK && isAsked(code, messages);
  const named = alike.filter(isNamed);
  const failed = [...unsettledCode.values()].filter((code) => !isOpen(code));
  const sender = senders.find(isOpen);
  if (named.length === 0) {
    // A queue may still hold the requests of cases that have failed. They are refused, unless an open case may be asking.
    const owner = failed.find(isNamed);
    if (owner && !sender) return { code: owner, match: 'likely', listSuspects: () => [] };
    // Code that has ended well may have left a queue running. Any other late request is refused.
    const isLate = (code: UserCode): boolean =>
      open.length === 0 || code.stop.signal.reason !== CASE_OVER || isAsked(code, messages);
    const known = owner ? undefined : (sender ?? senders.find(isLate));
    if (known) return toKnown(known, (other) => !isAsked(known, messages) || isAsked(other, messages));
  }

  const candidates =
    [named, alike, open, senders.length > 0 || isEvalWorker() ? failed : []].find(
      ({ length }) => length > 0,
    ) ?? [];
  const [code] = candidates.toSorted((a, b) => rank(a, url, request) - rank(b, url, request));
  return code && { code, match: named.length > 0 ? 'likely' : 'none', listSuspects: () => open };
}
