import type { CaseResult, ConversationEntry, Extras, Trace, TurnTrace } from '../core/case-result.ts';
import type { Message } from '../core/chat.ts';

/** A model chooses the names in its tool calls, and may put anything there. */
function keepIfIdentifier(name: string): string {
  return /^[\w.:-]{1,64}$/.test(name) ? name : '';
}

function redactMessage(message: Message): Message {
  const content = '';
  if (message.role === 'tool')
    return { role: 'tool', content, tool_call_id: keepIfIdentifier(message.tool_call_id) };
  if (message.role === 'user' && message.name)
    return { role: 'user', content, name: keepIfIdentifier(message.name) };
  if (message.role !== 'assistant' || !message.tool_calls) return { role: message.role, content };
  const tool_calls = message.tool_calls.map(({ id, name }) => ({
    id: keepIfIdentifier(id),
    name: keepIfIdentifier(name),
    arguments: '',
  }));
  return { role: 'assistant', content, tool_calls };
}

/** Messages that hold nothing from a case but a host. */
const OWN_WORDS =
  /^\w+: (A request to [\w.:[\]-]+ ended in [\w ]+, and never succeeded\.|A scorer reads toolCalls, but the case of)[^\n]*$/;

/** A server's error may quote the request, so only its kind, its HTTP status and the code that failed stay. */
function redactError(error: string): string {
  if (OWN_WORDS.test(error)) return error;
  const kind = /^\w*(Error|Exception)\b/.exec(error)?.[0] ?? 'Error';
  const subject =
    /^\w+: (The (?:agent|judge|simulated user|setup|teardown|(?:scorer|tool) .{1,64}?(?= (?:threw|gave|did) )))/.exec(
      error,
    )?.[1];
  return [`${kind}:`, subject, /\bHTTP \d{3}\b/.exec(error)?.[0], '(redacted)'].filter(Boolean).join(' ');
}

/** Extras that hold no text. Any other, such as a task's `fields` may add, is dropped. */
const TEXTLESS = /^(winner|n_messages|communication_(format|parse_rate|all_parse_ok))$/;

/** The same result with no question, option, answer or reply text. Letters, scores and counts stay. */
export function redactResult(result: CaseResult): CaseResult {
  const { choices, expected, answer, error } = result;
  const { votes, per_agent, per_peer, by_stage, ...rest } = result.extras;
  const isLetter = (text: string): boolean => choices.length > 0 && /^[A-Z]$/.test(text);
  const hide = <T extends string | null | undefined>(text: T): T | '' =>
    text && !isLetter(text) ? '' : text;
  const extras: Extras = {
    votes: Object.keys(votes ?? {}).every(isLetter) ? votes : undefined,
    ...Object.fromEntries(Object.entries(rest).filter(([field]) => TEXTLESS.test(field))),
    per_agent: per_agent?.map(({ agent_id, seed, answer }) => ({
      agent_id,
      seed,
      answer: hide(answer),
      raw: '',
    })),
    per_peer: per_peer?.map(({ peer, letter, answer }) => ({
      peer,
      letter: hide(letter),
      answer: hide(answer),
      raw_tail: '',
    })),
    by_stage: by_stage && Object.fromEntries(Object.keys(by_stage).map((role) => [role, ''])),
  };
  const emptied = {
    question: '',
    choices: choices.map(() => ''),
    expected: hide(expected),
    answer: hide(answer),
    reply: '',
  };
  const repaid = result.tally?.repaid;
  const tally = result.tally && {
    ...result.tally,
    repaid: repaid && { ...repaid, difference: repaid.difference.replace(/, at ".*/s, '') },
  };
  return { ...result, ...emptied, tally, extras, error: error && redactError(error), redacted: true };
}

function redactEntry(entry: ConversationEntry): ConversationEntry {
  if (entry.role !== 'tool') return { role: entry.role, content: '' };
  return { role: 'tool', name: keepIfIdentifier(entry.name), arguments: '' };
}

export function redactTrace({
  explanations: _,
  unreadable: _thrown,
  judge_turns,
  conversation,
  ...trace
}: Trace): Trace {
  const redactTurn = (turn: TurnTrace): TurnTrace => ({
    ...turn,
    messages: turn.messages.map(redactMessage),
  });
  return {
    ...trace,
    turns: trace.turns.map(redactTurn),
    scored: trace.scored.map(() => ''),
    ...(conversation && {
      conversation: { entries: conversation.entries.map(redactEntry), ended_by: conversation.ended_by },
    }),
    ...(judge_turns && { judge_turns: judge_turns.map(redactTurn) }),
    redacted: true,
  };
}

/** A stored case may lack its trace. */
export function redactCase(
  result: CaseResult,
  trace: Trace | undefined,
): { result: CaseResult; trace: Trace | undefined } {
  return { result: redactResult(result), trace: trace && redactTrace(trace) };
}
