import { RefusalError, SetupError } from '../util/errors.ts';
import { deriveSeed } from '../util/hash.ts';
import { withoutThinking } from '../util/text.ts';
import { type Conversation, takeTurn } from './agent.ts';
import { askModel, type CaseContext } from './case-context.ts';
import { createEndSignal } from './case-state.ts';
import type { Message, Tool } from './chat.ts';
import { formatAnswerLine, handOff, REPORT_FORMATS } from './communication.ts';
import { converse, listOpening } from './conversation.ts';
import type { Speaker } from './events.ts';
import { nativeProtocol, type ToolMode, textProtocol } from './tool-protocols.ts';
import type { Agent, AgentOptions, Team, Turn } from './topology.ts';
import { runUserCode } from './user-code.ts';

function buildSystemPrompt(
  { variant, posed }: CaseContext,
  role: string,
  additions: (string | undefined)[],
): string {
  const { task, topology, prompts, communication } = variant;
  const prompt = prompts[role];
  if (typeof prompt !== 'string') {
    const roles = Object.keys(prompts).join(', ');
    throw new SetupError(`The topology ${topology.name} has no role "${role}". Its roles: ${roles}.`);
  }
  const answers = topology.answering?.includes(role) ?? true;
  const { opening, reminder } = posed.contract ?? task.contract;
  const body = answers ? [opening, prompt, reminder] : [prompt];
  return [...body, REPORT_FORMATS[communication]?.instructions, ...additions].filter(Boolean).join('\n\n');
}

function startConversation(mode: ToolMode, taskTools: Tool[], options: AgentOptions): Conversation {
  const withheld = options.bare || options.withoutTaskTools || mode === 'off';
  const tools = [...(withheld ? [] : taskTools), ...(options.tools ?? [])];
  const asText = tools.length > 0 && (options.textTools || mode !== 'native');
  return { history: [], tools, protocol: (asText ? textProtocol : nativeProtocol)(tools), options };
}

/** A team as the built-in topologies have it. */
export interface ConversingTeam extends Team {
  /** One agent in this role answers each of the user's messages. Gives its last turn. */
  answerUser(role: string): Promise<Turn>;
}

export function createTeam(context: CaseContext): ConversingTeam {
  const { variant, model, events, posed, repeat, signal } = context;
  const { task, communication } = variant;
  const question = context.question.id;
  const taskTools = task.toolsFor?.(context.question) ?? task.tools;
  const speakers: Speaker[] = [];

  async function runTurn(
    role: string,
    seat: number,
    conversation: Conversation,
    incoming: Message[],
  ): Promise<Turn> {
    const round = speakers.filter((turn) => turn.role === role && turn.seat === seat).length;
    const sampling = { ...variant.sampling, ...variant.byRole.get(role)?.sampling };
    const seed = deriveSeed(sampling.seed, question, repeat, role, seat, round);
    const speaker = { role, seat, round, seed };
    const origin = { topology: variant.topology.name, question, repeat, role, seat };
    const { bare, stepwise, tools: wiring = [] } = conversation.options;
    let since = context.seconds;
    speakers.push(speaker);

    const { content, calls, requests, finish } = await takeTurn(conversation, incoming, {
      async send(request) {
        const reply = await askModel(context, { speaker, messages: request.messages, since }, (hints) =>
          model.chat({ ...sampling, ...request, seed, origin }, signal, hints),
        );
        since += reply.seconds;
        if (reply.finish !== 'refused') return reply;
        events.push({ type: 'finish', speaker, finish: 'refused' });
        throw new RefusalError();
      },
      async runTool(tool, args) {
        const clock = { seconds: since };
        const result = await runUserCode(context, { kind: 'tool', name: tool.name, clock }, () => {
          context.over.signal.throwIfAborted();
          return tool.run(args, { state: context.state, signal: createEndSignal(context) });
        });
        since = clock.seconds;
        return result;
      },
      onMessage: (message) => events.push({ type: 'message', speaker, message }),
      onCall: (call) =>
        events.push({ type: 'tool', speaker, call, wiring: wiring.some(({ name }) => name === call.name) }),
    });

    const text = withoutThinking(content);
    const answer = task.extract(content, variant.extraction, posed.choices.length);
    const turn = { role, seat, text, content, answer, cut: finish !== 'stop', seed, requests, calls };
    events.push({
      type: 'finish',
      speaker,
      finish,
      turn,
      isReport: !bare && !(stepwise && calls.length > 0),
    });
    return turn;
  }

  function agent(role: string, seat = 0, options: AgentOptions = {}, earlier: Message[] = []): Agent {
    const conversation = startConversation((variant.byRole.get(role) ?? variant).tools, taskTools, options);
    const additions = [options.note, conversation.protocol.instructions];
    const opening: Message[] = options.bare
      ? []
      : [{ role: 'system', content: buildSystemPrompt(context, role, additions) }, ...earlier];
    return {
      ask(message) {
        const heard = typeof message === 'string' ? [{ content: message }] : message;
        const incoming = [...opening.splice(0), ...heard.map((item): Message => ({ role: 'user', ...item }))];
        const turn = runTurn(role, seat, conversation, incoming);
        // Noted here, so that a topology which swallows a failure still cannot turn it into a smaller vote.
        context.pending.push(turn.catch((error) => context.failures.push(error)));
        return turn;
      },
    };
  }

  function answerUser(role: string): Promise<Turn> {
    const earlier = listOpening(context).slice(0, -1);
    // An input's system messages join the role's prompt, since many servers take only one.
    const note = earlier.flatMap((item) => (item.role === 'system' ? item.content : [])).join('\n\n');
    const { ask } = agent(
      role,
      0,
      { note },
      earlier.filter((item) => item.role !== 'system'),
    );
    return converse(context, (messages) => ask(messages.at(-1)?.content ?? ''));
  }

  return {
    answerUser,
    size: variant.teamSize,
    rounds: variant.rounds,
    agent,
    handOff(message) {
      if (typeof message === 'string') return handOff(communication, message, null);
      const answerLine =
        message.answer === null || posed.choices.length === 0 ? null : formatAnswerLine(message.answer);
      return handOff(communication, message.text || '(no reply)', answerLine);
    },
    vote: (turns) => ({ rule: 'vote', turns }),
    decide: (...turns) => ({ rule: 'first', turns }),
  };
}
