import type { CaseResult, Trace, TurnTrace } from '../src/core/case-result.ts';
import { countVotes } from '../src/core/vote.ts';
import { excerpt, pluralize } from '../src/util/text.ts';
import { nameSpeaker } from './conversation.ts';

/** The expected and the received answer, short enough for a line. */
export function formatAnswers({ choices, expected, answer, redacted }: CaseResult): {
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

/** As in `em 0, f1 0.67`, after the scorers that failed where all must pass. Empty when the status says it all. */
export function formatScores({ scores, failed }: CaseResult): string {
  const entries = Object.entries(scores);
  if (entries.length < 2 && entries.every(([, score]) => Number.isInteger(score))) return '';
  const listed = entries.map(
    ([name, score]) => `${name} ${score === null ? 'skipped' : Number(score.toFixed(3))}`,
  );
  return `${failed ? `failed ${failed.join(', ')}; ` : ''}${listed.join(', ')}`;
}

/** As in `votes: B 2, D 2; the tie goes to debater 0`. */
function formatVote({ extras, answer }: CaseResult, trace: Trace | undefined): string[] {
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
function formatFallback({ answer, reply }: CaseResult, trace: Trace | undefined): string[] {
  if (!trace || trace.agent || trace.rule !== 'first' || answer === null || !reply) return [];
  const gave = ({ messages }: TurnTrace): boolean =>
    messages.some(({ role, content }) => role === 'assistant' && content.includes(reply));
  const turn = trace.turns.findLast(gave);
  if (!turn || turn === trace.turns.at(-1)) return [];
  const cause = trace.cut ? 'a turn or token cap was hit' : 'no later reply had an answer';
  return [`${cause}, so the answer is that of ${nameSpeaker(turn, trace.turns)}`];
}

/** The answers, the scores, and how the team got there. */
function formatResult(result: CaseResult, trace: Trace | undefined): string {
  const { status, error } = result;
  if (status === 'error') return `error: ${error}`;
  const { expected, received } = formatAnswers(result);
  const details = [
    ...formatVote(result, trace),
    ...formatFallback(result, trace),
    formatScores(result),
  ].filter(Boolean);
  return `${status}: expected ${expected}, got ${received}${details.length > 0 ? ` (${details.join('; ')})` : ''}`;
}

/** As in `3 replies paid for, 1 read back from the cache`. */
function formatSources({ paid, journal, cache }: NonNullable<Trace['replies']>): string {
  const sources = {
    'paid for': paid,
    'read back from the journal': journal,
    'read back from the cache': cache,
  };
  return Object.entries(sources)
    .filter(([, count]) => count > 0)
    .map(
      ([source, count], index) => `${index === 0 ? pluralize(count, 'reply', 'replies') : count} ${source}`,
    )
    .join(', ');
}

/** What every view opens a conversation with: a line for the result, and one for where its replies came from. */
export function formatOutcome(result: CaseResult, trace?: Trace): string[] {
  const sources = trace?.replies && formatSources(trace.replies);
  return [formatResult(result, trace), ...(sources ? [`${sources} when it ran`] : [])];
}
