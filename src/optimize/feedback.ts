import type { Message } from '../core/chat.ts';
import { clip, withoutThinking } from '../util/text.ts';
import type { Example, ScoredRollout, TeamShape } from './method.ts';
import { formatTeam } from './team-graph.ts';

/** Joins the parts that are there. */
export function paragraphs(...parts: (string | false | undefined)[]): string {
  return parts.filter(Boolean).join('\n\n');
}

export function tagged(tag: string, text: string): string {
  return `<${tag}>\n${text}\n</${tag}>`;
}

export function formatQuestion({ question }: Example): string {
  return `Question:\n${clip(question, 3000)}`;
}

function listMessages({ turns }: ScoredRollout, role: string): Message[] {
  return turns.filter((turn) => turn.role === role).flatMap(({ messages }) => messages);
}

/** What a role said, message by message, with its tool calls. A shared prompt's seats all count. */
export function listReplies(run: ScoredRollout, role: string): string[] {
  return listMessages(run, role).flatMap((message) => {
    if (message.role !== 'assistant') return [];
    const calls = (message.tool_calls ?? []).map((call) => `[calls ${call.name} with ${call.arguments}]`);
    return [withoutThinking(message.content), ...calls].filter(Boolean).join('\n') || [];
  });
}

/** What a role was told beside the question, such as earlier stages' work or a delegation. */
export function formatContext(run: ScoredRollout, role: string): string {
  const heard = listMessages(run, role).filter((message) => message.role === 'user');
  const texts = heard.map(({ content }) => content.replace(run.row.question, '(see above)').trim());
  return clip(paragraphs(...new Set(texts.filter((text) => text !== '(see above)'))), 3000);
}

function explainStatus({ status, answer, row }: ScoredRollout): string {
  const given = clip(answer ?? '', 500);
  if (status === 'correct') return `Correct: the team answered ${given}.`;
  const expected = row.gold && ` The right answer is ${clip(row.gold, 1000)}.`;
  if (status === 'wrong') return `Wrong: the team answered ${given}.${expected}`;
  if (status === 'truncated') return `No answer: the team ran out of tokens or turns first.${expected}`;
  return `No answer: the final reply had no answer line that could be read.${expected}`;
}

/** A wrong answer, no answer and a cut reply each call for another cure. The scorers' own reasons follow. */
export function explainScore(run: ScoredRollout): string {
  const reasons = Object.entries(run.explanations ?? {}).map(
    ([name, text]) => `The scorer ${name} says: ${clip(text, 1000)}`,
  );
  const failed = run.failed ? [`It failed these scorers: ${run.failed.join(', ')}.`] : [];
  return [explainStatus(run), ...failed, ...reasons].join('\n');
}

/** One rollout, as evidence about one role. */
export function formatCase(run: ScoredRollout, role: string): string {
  const context = formatContext(run, role);
  const said = paragraphs(...listReplies(run, role));
  return tagged(
    'case',
    paragraphs(
      formatQuestion(run.row),
      context && `What ${role} was also told:\n${context}`,
      `What ${role} wrote:\n${clip(said, 3000) || '(nothing)'}`,
      !said.endsWith(run.output) && `The team's final reply:\n${clip(run.output, 2000)}`,
      `Result: ${explainScore(run)}`,
    ),
  );
}

/** How every request for a new prompt opens. */
export function introduceRole(team: TeamShape, role: string, prompt: string): string {
  return paragraphs(
    formatTeam(team),
    `You are improving the system prompt of the role "${role}". It now reads:`,
    tagged('current', prompt),
  );
}
