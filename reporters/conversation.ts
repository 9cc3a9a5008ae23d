import type { CaseResult, Trace, TurnTrace } from '../src/core/case-result.ts';
import type { AssistantMessage, Message, ToolCall } from '../src/core/chat.ts';
import { countVotes } from '../src/core/vote.ts';
import { parseJson } from '../src/util/files.ts';
import { excerpt } from '../src/util/text.ts';

export interface Block {
  label: string;
  text: string;
}

const NOTES: Partial<Record<TurnTrace['finish'], string>> = {
  length: 'The token cap cut this reply short.',
  context: 'The conversation no longer fitted the context window.',
  turns: 'The agent ran out of requests before it answered.',
  refused: "The provider's content filter stopped this request.",
  error: 'The endpoint failed during this turn.',
};

function formatToolCall({ name, arguments: written }: ToolCall): string {
  const args = parseJson(written);
  if (!(args instanceof Object) || Array.isArray(args)) return `Calls ${name}${written && `: ${written}`}`;
  const lines = Object.entries(args).map(([key, value]) => {
    return `  ${key}: ${typeof value === 'string' ? value : JSON.stringify(value)}`;
  });
  return [`Calls ${name}`, ...lines].join('\n');
}

function formatReply({ reasoning, content, tool_calls = [] }: AssistantMessage): string {
  const thought = reasoning && `[reasoning]\n${reasoning}\n[end of reasoning]`;
  return [thought, content, ...tool_calls.map(formatToolCall)].filter(Boolean).join('\n\n');
}

function labelMessage(message: Message, earlier: Message[]): string {
  if (message.role === 'user' && message.name) return `from ${message.name}`;
  if (message.role !== 'tool') return message.role;
  const calls = earlier.flatMap((other) => (other.role === 'assistant' && other.tool_calls) || []);
  return `${calls.findLast(({ id }) => id === message.tool_call_id)?.name || 'tool'} result`;
}

/** Only what tells this turn from the others. Seats keep their number in the files; rounds count from 1. */
function labelSpeaker({ role, seat, round }: TurnTrace, turns: TurnTrace[]): string[] {
  if (turns.length === 1) return [];
  const sameRole = turns.filter((turn) => turn.role === role);
  const agent = sameRole.some((turn) => turn.seat !== seat) ? `${role} ${seat}` : role;
  return sameRole.some((turn) => turn.round > 0) ? [agent, `round ${round + 1}`] : [agent];
}

/** A trace as labelled plain text in reading order, one block for each message. Nothing in it is escaped. */
export function formatConversation({
  turns,
  judge_turns = [],
  explanations = {},
  agent,
  scored: [returned] = [],
  redacted,
}: Trace): Block[] {
  const judges = judge_turns.map(({ role }) => role);
  const reasons = Object.entries(explanations)
    .filter(([scorer]) => !judges.includes(scorer))
    .map(([scorer, text]) => ({ label: `scorer ${scorer}`, text }));
  function formatTurn(turn: TurnTrace): Block[] {
    const speaker = judge_turns.includes(turn) ? [`judge ${turn.role}`] : labelSpeaker(turn, turns);
    const block = (kind: string, text: string): Block => ({ label: [...speaker, kind].join(' · '), text });
    const blocks = turn.messages.map((message, index) => {
      const text = message.role === 'assistant' ? formatReply(message) : message.content;
      return block(
        labelMessage(message, turn.messages.slice(0, index)),
        text || (redacted ? '(redacted)' : '(empty)'),
      );
    });
    const note = NOTES[turn.finish];
    return note ? [...blocks, block('note', note)] : blocks;
  }
  const isReworded = agent && returned && returned.trim() !== turns.at(-1)?.messages.at(-1)?.content.trim();
  return [
    ...turns.flatMap(formatTurn),
    ...(isReworded ? [{ label: 'returned', text: returned }] : []),
    ...judge_turns.flatMap(formatTurn),
    ...reasons,
  ];
}

/** The replies that a prediction itself holds, for a run without traces, such as the Python reference's. */
export function formatExcerpts({ extras, reply }: CaseResult): Block[] {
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

/** The question with its lettered options, the right one marked. Empty when redacted. */
export function formatQuestion({ question, choices, expected }: CaseResult): string {
  const options = choices.map((choice, index) => {
    const letter = String.fromCharCode(65 + index);
    return `${letter}) ${choice}${letter === expected ? '  ✓' : ''}`;
  });
  return question && `${question}\n\n${options.join('\n')}`.trim();
}

/** The expected and the received answer, short enough for a line. */
export function describeAnswers({ choices, expected, answer, redacted }: CaseResult): {
  expected: string;
  received: string;
} {
  const lettered = choices.length > 0;
  const quote = (text: string, absent: string): string => {
    if (!text) return redacted ? '(redacted)' : absent;
    return lettered ? excerpt(text) : `"${excerpt(text)}"`;
  };
  return {
    expected: quote(expected, 'a passing score'),
    received: answer === null ? `no ${lettered ? 'letter' : 'answer'}` : quote(answer, 'nothing'),
  };
}

/** As in `em 0, f1 0.67`. Empty when the status says it all. */
export function formatScores({ scores }: CaseResult): string {
  const entries = Object.entries(scores);
  if (entries.length < 2 && entries.every(([, score]) => Number.isInteger(score))) return '';
  return entries.map(([name, score]) => `${name} ${Number(score.toFixed(3))}`).join(', ');
}

/** As in `votes: B 2, D 2; the tie goes to debater 0`. */
function describeVote({ extras, answer }: CaseResult, trace: Trace | undefined): string[] {
  const { per_agent, per_peer = [] } = extras;
  const members =
    per_agent?.map((agent) => agent.answer) ?? per_peer.map((peer) => peer.letter ?? peer.answer ?? null);
  // Free-text answers are grouped as their task says, which a stored row does not tell.
  const letters = per_peer.map(({ letter }) => letter ?? null);
  const votes = (extras.votes ? Object.entries(extras.votes) : [...countVotes(letters)]).sort(
    ([, a], [, b]) => b - a,
  );
  if (votes.length === 0) return [];
  const seat = members.indexOf(answer);
  const isTie = votes[0]?.[1] === votes[1]?.[1] && seat >= 0;
  return [
    `votes: ${votes.map(([given, count]) => `${excerpt(given, 30)} ${count}`).join(', ')}`,
    ...(isTie ? [`the tie goes to ${trace?.turns.at(-1)?.role ?? 'member'} ${seat}`] : []),
  ];
}

/** Says whose reply was scored, where that is not the last one. */
function describeFallback({ answer, reply }: CaseResult, trace: Trace | undefined): string[] {
  if (!trace || trace.agent || trace.rule !== 'first' || answer === null || !reply) return [];
  const gave = ({ messages }: TurnTrace): boolean =>
    messages.some(({ role, content }) => role === 'assistant' && content.includes(reply));
  const turn = trace.turns.findLast(gave);
  if (!turn || turn === trace.turns.at(-1)) return [];
  const cause = trace.cut ? 'a turn or token cap was hit' : 'no later reply had an answer';
  return [`${cause}, so the answer is that of ${labelSpeaker(turn, trace.turns).join(', ')}`];
}

/** The one line that every view opens a conversation with: the answers, the scores, and how the team got there. */
export function formatOutcome(result: CaseResult, trace?: Trace): string {
  const { status, error } = result;
  if (status === 'error') return `error: ${error}`;
  const { expected, received } = describeAnswers(result);
  const details = [
    ...describeVote(result, trace),
    ...describeFallback(result, trace),
    formatScores(result),
  ].filter(Boolean);
  return `${status}: expected ${expected}, got ${received}${details.length > 0 ? ` (${details.join('; ')})` : ''}`;
}
