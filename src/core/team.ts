import { RefusalError, SetupError } from '../util/errors.ts';
import { deriveSeed } from '../util/hash.ts';
import { withoutThinking } from '../util/text.ts';
import { type Conversation, takeTurn } from './agent.ts';
import type { TurnTrace } from './case-result.ts';
import type { Message, Model, Sampling } from './chat.ts';
import { type Communication, handOff, REPORT_FORMATS } from './communication.ts';
import { type Recording, recordReply } from './recorder.ts';
import type { Extraction, Shuffle, Task } from './task.ts';
import { nativeProtocol, type ToolMode, textProtocol } from './tool-protocols.ts';
import type { Agent, AgentOptions, Team, Topology, Turn } from './topology.ts';

/** One way to answer a task: a topology with its prompts and settings. */
export interface Variant {
  task: Task;
  topology: Topology;
  /** Each role's editable prompt. The contract is added below, out of their reach. */
  prompts: Record<string, string>;
  /** Its seed is the run's: each request's own is derived from it. */
  sampling: Sampling;
  tools: ToolMode;
  teamSize: number;
  rounds: number;
  communication: Communication;
  shuffle: Shuffle;
  shuffleSeed: number;
  extraction: Extraction;
}

function buildSystemPrompt(variant: Variant, role: string, additions: (string | undefined)[]): string {
  const { task, topology, prompts, communication } = variant;
  const prompt = prompts[role];
  if (typeof prompt !== 'string') {
    const roles = Object.keys(prompts).join(', ');
    throw new SetupError(`The topology ${topology.name} has no role "${role}". Its roles: ${roles}.`);
  }
  const answers = topology.answering?.includes(role) ?? true;
  const body = answers ? [task.contract.opening, prompt, task.contract.reminder] : [prompt];
  return [...body, REPORT_FORMATS[communication]?.instructions, ...additions].filter(Boolean).join('\n\n');
}

function startConversation(variant: Variant, options: AgentOptions): Conversation {
  const withheld = options.bare || options.withoutTaskTools || variant.tools === 'off';
  const tools = [...(withheld ? [] : variant.task.tools), ...(options.tools ?? [])];
  const asText = tools.length > 0 && (options.textTools || variant.tools !== 'native');
  return { history: [], tools, protocol: (asText ? textProtocol : nativeProtocol)(tools), options };
}

export function createTeam(
  variant: Variant,
  model: Model,
  recording: Recording,
  { question, repeat, signal }: { question: string; repeat: number; signal: AbortSignal },
): Team {
  const { task, sampling, communication } = variant;

  async function runTurn(
    role: string,
    seat: number,
    conversation: Conversation,
    incoming: Message[],
  ): Promise<Turn> {
    const round = recording.turns.filter((turn) => turn.role === role && turn.seat === seat).length;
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
      onCall: () => recording.toolCalls++,
    });

    const text = withoutThinking(content);
    const format = REPORT_FORMATS[communication];
    const { bare, stepwise } = conversation.options;
    if (format && !bare && !(stepwise && calls.length > 0)) recording.reports.push(format.isValid(text));
    const answer = task.extract(content, variant.extraction);
    return { role, seat, text, content, answer, cut: trace.finish !== 'stop', seed, requests, calls };
  }

  function agent(role: string, seat = 0, options: AgentOptions = {}): Agent {
    const conversation = startConversation(variant, options);
    const additions = [options.note, conversation.protocol.instructions];
    const opening: Message[] = options.bare
      ? []
      : [{ role: 'system', content: buildSystemPrompt(variant, role, additions) }];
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
      const answerLine = message.answer === null ? null : task.state(message.answer);
      return handOff(communication, message.text || '(no reply)', answerLine);
    },
    vote: (turns) => ({ rule: 'vote', turns }),
    decide: (...turns) => ({ rule: 'first', turns }),
  };
}
