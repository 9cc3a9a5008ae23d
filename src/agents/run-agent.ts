import type { CaseContext } from '../core/case-context.ts';
import { caseScope } from '../core/case-scope.ts';
import { STAND_IN_KEY } from '../core/chat.ts';
import { listReplies } from '../core/events.ts';
import type { Outcome, Turn } from '../core/topology.ts';
import { runUserCode } from '../core/user-code.ts';
import { runAbortable } from '../util/abort.ts';
import { TaskError } from '../util/errors.ts';
import { withoutThinking } from '../util/text.ts';
import { createCaseFetch, type RunServer } from './case-fetch.ts';
import { isCutAnswer } from './cut-answer.ts';
import type { AgentFunction } from './types.ts';

/** Shared, since capturing a stack for every case is slow. */
const CASE_OVER = new Error('The case is over.');

/** A framework's result object in place of its text would be scored as a wrong answer, on every question. */
function toReply(returned: unknown): string {
  if (typeof returned === 'string' || returned === null) return returned ?? '';
  const prototype = returned === undefined ? undefined : Object.getPrototypeOf(returned);
  if ([Object, Array, Number, Boolean].some((type) => type.prototype === prototype))
    return JSON.stringify(returned);
  const found = returned === undefined ? 'nothing' : `a ${prototype?.constructor?.name || 'special object'}`;
  throw new TaskError(`The agent returned ${found}. Return its reply, as text or plain JSON.`);
}

/** Runs a user's agent on one case. */
export async function runAgent(
  run: AgentFunction,
  server: RunServer,
  context: CaseContext,
): Promise<Outcome> {
  const { variant, events, question, posed } = context;
  const { opening, reminder } = posed.contract ?? variant.task.contract;
  const stop = new AbortController();

  const answering = runUserCode(context, 'The agent', async (hold) => {
    const { fetch, check } = createCaseFetch(context, server, stop, hold);
    const given = {
      fetch,
      baseURL: server.baseURL,
      apiKey: STAND_IN_KEY,
      model: server.model,
      prompts: { ...variant.prompts },
      instructions: [opening, reminder].filter(Boolean).join('\n'),
      messages: [],
      state: undefined,
      id: question.id,
      repeat: context.repeat,
      signal: stop.signal,
    };
    // A copy, so that an agent which changes its input cannot change a later repeat's.
    const input = structuredClone(question.given?.input ?? posed.prompt);
    const working = async (): Promise<unknown> => caseScope.run({ context, fetch }, run, input, given);
    const returned = await runAbortable([stop.signal, context.signal], working).catch((error) => {
      if (!stop.signal.aborted) check();
      // A full context window is the model's limit, as it is for a topology, and no fault of the agent's.
      if (listReplies(events).at(-1)?.reply.finish === 'context' && !stop.signal.aborted) return null;
      throw error;
    });
    check();
    return toReply(returned);
  });

  const content = await answering.finally(() => stop.abort(CASE_OVER));
  const turn: Turn = {
    role: variant.topology.name,
    seat: 0,
    text: withoutThinking(content),
    content,
    answer: null,
    cut: isCutAnswer(
      content,
      listReplies(events).map(({ reply }) => reply),
    ),
    seed: 0,
    requests: 0,
    calls: [],
  };
  return { rule: 'first', turns: [turn] };
}
