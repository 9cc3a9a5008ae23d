import type { CaseContext } from '../core/case-context.ts';
import { trackWork } from '../core/case-scope.ts';
import { type ChatMessage, type Reply, STAND_IN_KEY } from '../core/chat.ts';
import { converse } from '../core/conversation.ts';
import { listReplies } from '../core/events.ts';
import type { Outcome, Turn } from '../core/topology.ts';
import { runUserCode } from '../core/user-code.ts';
import { runAbortable } from '../util/abort.ts';
import { TaskError } from '../util/errors.ts';
import { withoutThinking } from '../util/text.ts';
import { caseFetch } from './case-fetch.ts';
import { isCutAnswer } from './cut-answer.ts';
import { interceptGlobalFetch } from './global-fetch.ts';
import { serveCase } from './serve.ts';
import type { Address, AgentContext, AgentFunction } from './types.ts';

/** A framework's result object in place of its text would be scored as a wrong answer, on every question. */
function toReply(returned: unknown): string {
  if (typeof returned === 'string' || returned === null) return returned ?? '';
  const prototype = returned === undefined ? undefined : Object.getPrototypeOf(returned);
  if ([Object, Array, Number, Boolean].some((type) => type.prototype === prototype))
    return JSON.stringify(returned);
  const found = returned === undefined ? 'nothing' : `a ${prototype?.constructor?.name || 'special object'}`;
  throw new TaskError(`The agent returned ${found}. Return its reply, as text or plain JSON.`);
}

/** Runs a user's agent on one case: once for each of the user's messages. */
export async function runAgent(run: AgentFunction, context: CaseContext): Promise<Outcome> {
  const { variant, events, question, posed } = context;
  const { opening, reminder } = posed.contract ?? variant.task.contract;
  const { server } = variant;
  // An earlier case may have set a dispatcher of its own.
  interceptGlobalFetch();

  const turn = await runUserCode(context, { kind: 'agent', clock: context }, (code) => {
    const { stop, hold } = code;
    const fetch: AgentContext['fetch'] = (input, init) => caseFetch(code, input, init);
    let address: Promise<Address> | undefined;
    const serve = (): Promise<Address> => (address ??= serveCase(code));

    async function reply(messages: ChatMessage[], earlierTurns: number): Promise<Turn> {
      const given = {
        fetch,
        serve,
        baseURL: server.baseURL,
        apiKey: STAND_IN_KEY,
        model: server.model,
        prompts: { ...variant.prompts },
        instructions: [opening, reminder].filter(Boolean).join('\n'),
        messages,
        state: context.state,
        id: question.id,
        repeat: context.repeat,
        signal: stop.signal,
      };
      // A copy, so that an agent which changes its input cannot change a later repeat's.
      const input =
        earlierTurns > 0 ? messages.at(-1)?.content : structuredClone(question.given?.input ?? posed.prompt);
      const earlier = listReplies(events).length;
      const listOwn = (): Reply[] =>
        listReplies(events)
          .slice(earlier)
          .flatMap((event) => (event.speaker.isAside ? [] : event.reply));
      const working = (): Promise<unknown> => trackWork(code, (async () => run(input, given))());
      const signals = [stop.signal, context.signal, context.over.signal];
      const returned = await runAbortable(signals, working).catch((error) => {
        // A full context window is the model's limit, as it is for a topology, and no fault of the agent's.
        if (listOwn().at(-1)?.finish === 'context' && !stop.signal.aborted) return null;
        throw error;
      });
      const content = toReply(returned);
      return {
        role: variant.topology.name,
        seat: 0,
        text: withoutThinking(content),
        content,
        answer: null,
        cut: isCutAnswer(content, listOwn()),
        seed: 0,
        requests: 0,
        calls: [],
      };
    }

    return converse(context, reply, hold);
  });

  return { rule: 'first', turns: [turn] };
}
