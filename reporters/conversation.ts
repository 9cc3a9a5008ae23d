import { type CaseResult, ENDINGS, type Trace, type TurnTrace } from '../src/core/case-result.ts';
import type { Message, ToolCall } from '../src/core/chat.ts';
import { parseJson } from '../src/util/files.ts';
import { excerpt } from '../src/util/text.ts';
import { isObject } from '../src/util/values.ts';

export interface Block {
  label: string;
  text: string;
  /** The end of `text` that holds a reply's tool calls. */
  calls?: string;
}

/** One message, or a note on a turn. */
export interface MessageBlock extends Block {
  /** Empty where there is only one turn. */
  speaker: string;
  /** As in `assistant`, `system` or `calculator result`. */
  kind: string;
  /** The speaker was told this before its turn's first reply. */
  opening: boolean;
}

const NOTES: Partial<Record<TurnTrace['finish'], string>> = {
  length: 'The token cap cut this reply short.',
  context: 'The conversation no longer fitted the context window.',
  turns: 'The agent ran out of requests before it answered.',
  refused: "The provider's content filter stopped this request.",
  error: 'The endpoint failed during this turn.',
};

/** An argument on each line, unless reading the JSON would change it, as it does a long number or a doubled key. */
function formatToolCall({ name, arguments: written }: Omit<ToolCall, 'id'>): string {
  const args = parseJson(written);
  const squeeze = (json: string): string => json.replace(/\s/g, '');
  if (!isObject(args) || squeeze(JSON.stringify(args)) !== squeeze(written))
    return `Calls ${name}${written && `: ${written}`}`;
  const lines = Object.entries(args).map(([key, value]) => {
    // Quotes stay where they tell "4" from 4.
    const isPlain = typeof value === 'string' && value !== '' && parseJson(value) === undefined;
    return `  ${key}: ${isPlain ? value : JSON.stringify(value)}`;
  });
  return [`Calls ${name}`, ...lines].join('\n');
}

function formatMessage(message: Message): Omit<Block, 'label'> {
  if (message.role !== 'assistant') return { text: message.content };
  const { reasoning, content, tool_calls = [] } = message;
  const thought = reasoning && `[reasoning]\n${reasoning}\n[end of reasoning]`;
  const calls = tool_calls.map(formatToolCall).join('\n\n');
  return { text: [thought, content, calls].filter(Boolean).join('\n\n'), calls };
}

function labelMessage(message: Message, earlier: Message[]): string {
  if (message.role === 'user' && message.name) return `from ${message.name}`;
  if (message.role !== 'tool') return message.role;
  const calls = earlier.flatMap((other) => (other.role === 'assistant' && other.tool_calls) || []);
  return `${calls.findLast(({ id }) => id === message.tool_call_id)?.name || 'tool'} result`;
}

/** Only what tells this turn from the others. Seats and rounds count from 0, as they do in the files. */
export function nameSpeaker({ role, seat, round }: TurnTrace, turns: TurnTrace[]): string {
  if (turns.length === 1) return '';
  const sameRole = turns.filter((turn) => turn.role === role);
  const agent = sameRole.some((turn) => turn.seat !== seat) ? `${role} ${seat}` : role;
  return sameRole.some((turn) => turn.round > 0) ? `${agent}, round ${round}` : agent;
}

/** A debater's prompt numbers its peers from 1, in the order of their seats, and leaves its own out. */
function identifyPeers({ role, seat, round }: TurnTrace, { topology, turns, agent }: Trace): string {
  if (agent || !/^decentralized(_openai_agents)?$/.test(topology)) return '';
  const seats = turns
    .filter((turn) => turn.round === round - 1 && turn.seat !== seat)
    .map((turn) => turn.seat);
  return seats
    .sort((a, b) => a - b)
    .map((other, index) => `Peer ${index + 1} is ${role} ${other}.`)
    .join(' ');
}

function createBlock(speaker: string, kind: string, text: string, opening = false): MessageBlock {
  return { label: speaker ? `${speaker} · ${kind}` : kind, text, speaker, kind, opening };
}

function formatTurn(turn: TurnTrace, speaker: string, trace: Trace): MessageBlock[] {
  const { messages, finish } = turn;
  const firstReply = messages.findIndex(({ role }) => role === 'assistant');
  const openings = firstReply < 0 ? messages.length : firstReply;
  const blocks = messages.map((message, index): MessageBlock => {
    const { text, calls } = formatMessage(message);
    const shown = text || (trace.redacted ? '(redacted)' : '(empty)');
    const kind = labelMessage(message, messages.slice(0, index));
    return { ...createBlock(speaker, kind, shown, index < openings), calls };
  });
  const note = (text = ''): MessageBlock[] => (text ? [createBlock(speaker, 'note', text)] : []);
  return [...blocks.toSpliced(openings, 0, ...note(identifyPeers(turn, trace))), ...note(NOTES[finish])];
}

/** The user's and the agent's messages in time order, with the tool calls between them and how it ended. */
function formatDialogue(
  { entries, user_goal, ended_by }: NonNullable<Trace['conversation']>,
  { turns, redacted }: Trace,
): MessageBlock[] {
  const show = (kind: string, text = '', opening = false): MessageBlock =>
    createBlock('', kind, text || (redacted ? '(redacted)' : '(empty)'), opening);
  const prompt = turns[0]?.messages.find(({ role }) => role === 'system');
  const notes = new Set([...turns.map(({ finish }) => NOTES[finish]), ended_by && ENDINGS[ended_by]]);
  return [
    ...(prompt ? [show('system', prompt.content, true)] : []),
    ...(user_goal ? [show("user's goal", user_goal)] : []),
    ...entries.flatMap((entry) => {
      if (entry.role === 'system' && prompt) return [];
      if (entry.role !== 'tool') return show(entry.role, entry.content);
      const { name, result } = entry;
      const calls = formatToolCall(entry);
      const results = result === undefined ? [] : [show(`${name} result`, result)];
      return [{ ...show('assistant', calls), calls }, ...results];
    }),
    ...[...notes].flatMap((note) => (note ? show('note', note) : [])),
  ];
}

/** A trace as labelled plain text in reading order, one block for each message. Nothing in it is escaped. */
export function formatConversation(trace: Trace): MessageBlock[] {
  const { turns, judge_turns = [], explanations = {}, agent, conversation, scored: [returned] = [] } = trace;
  const judges = judge_turns.map(({ role }) => role);
  const reasons = Object.entries(explanations)
    .filter(([scorer]) => !judges.includes(scorer))
    .map(([scorer, text]) => createBlock('', `scorer ${scorer}`, text));
  const isReworded =
    agent && !conversation && returned && returned.trim() !== turns.at(-1)?.messages.at(-1)?.content.trim();
  return [
    ...(conversation
      ? formatDialogue(conversation, trace)
      : turns.flatMap((turn) => formatTurn(turn, nameSpeaker(turn, turns), trace))),
    ...(isReworded ? [createBlock('', 'returned', returned)] : []),
    ...(trace.unreadable ? [createBlock('', 'thrown', trace.unreadable)] : []),
    ...judge_turns.flatMap((turn) => formatTurn(turn, `judge of "${turn.role}"`, trace)),
    ...reasons,
  ];
}

/** The replies that a prediction itself holds, for a run without traces, such as the Python reference's. */
export function formatRowReplies({ extras, reply }: CaseResult): Block[] {
  const { per_agent = [], per_peer = [], by_stage = {} } = extras;
  return [
    ...per_agent.map((agent, seat) => ({ label: `agent ${seat}`, text: agent.raw })),
    ...per_peer.map((peer, seat) => ({
      label: `peer ${seat} · ${peer.raw ? 'start' : 'end'} of its last reply`,
      text: peer.raw ?? peer.raw_tail ?? '',
    })),
    ...Object.entries(by_stage).map(([role, text]) => ({ label: `${role} · start of its reply`, text })),
    { label: 'scored reply', text: reply },
  ].filter(({ text }) => text);
}

/** The expected and the extracted answer, where the outcome's line has no room for them as they were written. */
export function formatWholeAnswers({ expected, answer, reply }: CaseResult): Block[] {
  return [
    { label: 'expected', text: expected },
    { label: 'extracted', text: answer && answer !== reply.trim() ? answer : '' },
  ].filter(({ text }) => excerpt(text) !== text);
}

/** The question with its lettered options, the right one marked. Empty when redacted. */
export function formatQuestion({ question, choices, expected }: CaseResult): string {
  const options = choices.map((choice, index) => {
    const letter = String.fromCharCode(65 + index);
    return `${letter}) ${choice}${letter === expected ? '  ✓' : ''}`;
  });
  return question && `${question}\n\n${options.join('\n')}`.trim();
}
