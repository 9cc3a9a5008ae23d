import { RefusalError, SetupError } from '../util/errors.ts';
import { deriveSeed } from '../util/hash.ts';
import { withoutThinking } from '../util/text.ts';
import { type Conversation, takeTurn } from './agent.ts';
import type { TurnTrace } from './case-result.ts';
import type { Message, Model, Reply, Sampling } from './chat.ts';
import { type Communication, handOff, REPORT_FORMATS } from './communication.ts';
import type { Extraction, Shuffle, Task } from './task.ts';
import { nativeProtocol, type ToolMode, textProtocol } from './tool-protocols.ts';
import type { Agent, AgentOptions, Team, Topology, Turn } from './topology.ts';

/** All that `rollout` needs. An optimizer varies `prompts` and `sampling`, and nothing else. */
export interface Setup {
  task: Task;
  topology: Topology;
  model: Model;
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

/** What a team did on one question, kept whether or not the topology gets to finish. */
export interface Recording {
  turns: TurnTrace[];
  replies: Reply[];
  pending: Promise<unknown>[];
  failures: unknown[];
  toolCalls: number;
  /** Whether each closing reply kept to the communication format. */
  reports: boolean[];
  /** The longest chain of model time. Unlike the clock, it is the same when queued or resumed. */
  seconds: number;
}

function buildSystemPrompt(setup: Setup, role: string, additions: (string | undefined)[]): string {
  const { task, topology, prompts, communication } = setup;
  const prompt = prompts[role];
  if (typeof prompt !== 'string') {
    const roles = Object.keys(prompts).join(', ');
    throw new SetupError(`The topology ${topology.name} has no role "${role}". Its roles: ${roles}.`);
  }
  const answers = topology.answering?.includes(role) ?? true;
  const body = answers ? [task.contract.opening, prompt, task.contract.reminder] : [prompt];
  return [...body, REPORT_FORMATS[communication]?.instructions, ...additions].filter(Boolean).join('\n\n');
}

function startConversation(setup: Setup, options: AgentOptions): Conversation {
  const withheld = options.bare || options.withoutTaskTools || setup.tools === 'off';
  const tools = [...(withheld ? [] : setup.task.tools), ...(options.tools ?? [])];
  const asText = tools.length > 0 && (options.textTools || setup.tools !== 'native');
  return { history: [], tools, protocol: (asText ? textProtocol : nativeProtocol)(tools), options };
}

export function createTeam(
  setup: Setup,
  { question, repeat }: { question: string; repeat: number },
  signal: AbortSignal,
): { team: Team; ledger: Recording } {
  const { task, sampling, communication } = setup;
  const ledger: Recording = {
    turns: [],
    replies: [],
    pending: [],
    failures: [],
    toolCalls: 0,
    reports: [],
    seconds: 0,
  };

  async function runTurn(
    role: string,
    seat: number,
    conversation: Conversation,
    incoming: Message[],
  ): Promise<Turn> {
    const round = ledger.turns.filter((turn) => turn.role === role && turn.seat === seat).length;
    const seed = deriveSeed(sampling.seed, question, repeat, role, seat, round);
    const trace: TurnTrace = { role, seat, round, seed, messages: [], finish: 'error' };
    const origin = { topology: setup.topology.name, question, repeat, role, seat };
    let seconds = ledger.seconds;
    ledger.turns.push(trace);

    const { content, calls, requests } = await takeTurn(conversation, incoming, trace, {
      async send(request) {
        const reply = await setup.model.chat({ ...sampling, ...request, seed, origin }, signal);
        ledger.replies.push(reply);
        seconds += reply.seconds;
        ledger.seconds = Math.max(ledger.seconds, seconds);
        if (reply.finish !== 'refused') return reply;
        trace.finish = 'refused';
        throw new RefusalError();
      },
      onCall: () => ledger.toolCalls++,
    });

    const text = withoutThinking(content);
    const format = REPORT_FORMATS[communication];
    const { bare, stepwise } = conversation.options;
    if (format && !bare && !(stepwise && calls.length > 0)) ledger.reports.push(format.isValid(text));
    const answer = task.extract(content, setup.extraction);
    return { role, seat, text, content, answer, cut: trace.finish !== 'stop', seed, requests, calls };
  }

  function agent(role: string, seat = 0, options: AgentOptions = {}): Agent {
    const conversation = startConversation(setup, options);
    const additions = [options.note, conversation.protocol.instructions];
    const opening: Message[] = options.bare
      ? []
      : [{ role: 'system', content: buildSystemPrompt(setup, role, additions) }];
    return {
      ask(message) {
        const heard = typeof message === 'string' ? [{ content: message }] : message;
        const incoming = [...opening.splice(0), ...heard.map((item): Message => ({ role: 'user', ...item }))];
        const turn = runTurn(role, seat, conversation, incoming);
        // Noted here, so that a topology which swallows a failure still cannot turn it into a smaller vote.
        ledger.pending.push(turn.catch((error) => ledger.failures.push(error)));
        return turn;
      },
    };
  }

  const team: Team = {
    size: setup.teamSize,
    rounds: setup.rounds,
    agent,
    handOff(message) {
      if (typeof message === 'string') return handOff(communication, message, null);
      const answerLine = message.answer === null ? null : task.state(message.answer);
      return handOff(communication, message.text || '(no reply)', answerLine);
    },
    vote: (turns) => ({ rule: 'vote', turns }),
    decide: (...turns) => ({ rule: 'first', turns }),
  };
  return { team, ledger };
}
