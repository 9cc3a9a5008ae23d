import { RefusalError, SetupError } from '../util/errors.ts';
import { deriveSeed } from '../util/hash.ts';
import { withoutThinking } from '../util/text.ts';
import { type Conversation, takeTurn } from './agent.ts';
import type { TurnTrace } from './case-result.ts';
import type { Message, Tool } from './chat.ts';
import { handOff, REPORT_FORMATS } from './communication.ts';
import { type CaseContext, recordReply } from './recorder.ts';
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

export function createTeam(context: CaseContext): Team {
  const { variant, model, recording, posed, repeat, signal } = context;
  const { task, communication } = variant;
  const question = context.question.id;
  const taskTools = task.toolsFor?.(context.question) ?? task.tools;

  async function runTurn(
    role: string,
    seat: number,
    conversation: Conversation,
    incoming: Message[],
  ): Promise<Turn> {
    const round = recording.turns.filter((turn) => turn.role === role && turn.seat === seat).length;
    const sampling = { ...variant.sampling, ...variant.byRole.get(role)?.sampling };
    const seed = deriveSeed(sampling.seed, question, repeat, role, seat, round);
    const trace: TurnTrace = { role, seat, round, seed, messages: [], finish: 'error' };
    const origin = { topology: variant.topology.name, question, repeat, role, seat };
    let seconds = recording.seconds;
    recording.turns.push(trace);

    const { content, calls, requests } = await takeTurn(conversation, incoming, trace, {
      async send(request) {
        const reply = await model.chat({ ...sampling, ...request, seed, origin }, signal);
        recordReply(recording, role, reply);
        seconds += reply.seconds;
        recording.seconds = Math.max(recording.seconds, seconds);
        if (reply.finish !== 'refused') return reply;
        trace.finish = 'refused';
        throw new RefusalError();
      },
      runTool(tool, args, index) {
        const run = (): Promise<string> =>
          runUserCode(`The tool ${tool.name}`, variant.timeout, () => tool.run(args));
        // A live tool's new result would change every later request, which would then be paid for again.
        const key = { origin, seed, index, tool: tool.name, args, version: task.version };
        return tool.pure || !model.remember ? run() : model.remember(key, run);
      },
      onCall: () => recording.toolCalls++,
    });

    const text = withoutThinking(content);
    const format = REPORT_FORMATS[communication];
    const { bare, stepwise, tools: wiring = [] } = conversation.options;
    if (format && !bare && !(stepwise && calls.length > 0)) recording.reports.push(format.isValid(text));
    const answer = task.extract(content, variant.extraction, posed.choices.length);
    const turn = { role, seat, text, content, answer, cut: trace.finish !== 'stop', seed, requests, calls };
    const isWiring = ({ name }: { name: string }): boolean => wiring.some((tool) => tool.name === name);
    recording.ended.set(trace, { turn, calls: calls.filter((call) => !isWiring(call)) });
    return turn;
  }

  function agent(role: string, seat = 0, options: AgentOptions = {}): Agent {
    const conversation = startConversation((variant.byRole.get(role) ?? variant).tools, taskTools, options);
    const additions = [options.note, conversation.protocol.instructions];
    const opening: Message[] = options.bare
      ? []
      : [{ role: 'system', content: buildSystemPrompt(context, role, additions) }];
    return {
      ask(message) {
        const heard = typeof message === 'string' ? [{ content: message }] : message;
        const incoming = [...opening.splice(0), ...heard.map((item): Message => ({ role: 'user', ...item }))];
        const turn = runTurn(role, seat, conversation, incoming);
        // Noted here, so that a topology which swallows a failure still cannot turn it into a smaller vote.
        recording.pending.push(turn.catch((error) => recording.failures.push(error)));
        return turn;
      },
    };
  }

  return {
    size: variant.teamSize,
    rounds: variant.rounds,
    agent,
    handOff(message) {
      if (typeof message === 'string') return handOff(communication, message, null);
      const answerLine =
        message.answer === null || posed.choices.length === 0 ? null : task.state(message.answer);
      return handOff(communication, message.text || '(no reply)', answerLine);
    },
    vote: (turns) => ({ rule: 'vote', turns }),
    decide: (...turns) => ({ rule: 'first', turns }),
  };
}
