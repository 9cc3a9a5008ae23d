import { withoutFirstThinking } from '../util/thinking.ts';

/** Far above any useful prompt, and far below what a prompt file may hold. */
const MAX_PROMPT_LENGTH = 50_000;
const OPENS = /<prompt(?:\s[^<>]{0,80})?>/i;
const CLOSES = /<\/prompt\s*>/i;
const FENCE = /^[ \t]*`{3,}[\w-]*[ \t]*$/;

/** How every request for a new prompt closes. */
export function formatProposalRequest(count: number, withoutContract = false): string {
  const form =
    count === 1
      ? 'Reply with the whole new prompt as plain text, between <prompt> and </prompt>.'
      : `Reply with ${count} different whole prompts as plain text, each between <prompt> and </prompt>.`;
  const format = withoutContract
    ? 'Keep any placeholders, and whatever the prompt says about tools and the form of a reply.'
    : 'The format of the answer line is fixed elsewhere: leave it out.';
  return `The team will meet other questions, so quote no question, option or answer. ${format} ${form}`;
}

/** A prompt speaks to the agent. A reply that opens by apologizing, asking back or speaking of itself is no prompt. */
const REFUSAL =
  /^\W*(?:(?:sorry|apolog|unfortunately|regrettably|as an? (?:AI|language model)|(?:this|that|your) request|(?:could|can|would) you\b)|(?:[^.!?\n"“]{0,80}\b)?I(?:['’]m| am)? (?:\w+ )?(?:sorry|afraid|apologi[sz]e|can['’]?t|cannot|can not|won['’]t|will not|unable|not able|declin|refuse|do not|don['’]t))/i;

function findTagged(text: string, cut: boolean): string[] {
  const pieces = text.split(CLOSES);
  // The last opening tag counts, since a model may name the tag before it uses it.
  const inside = (piece: string): string[] => piece.split(OPENS).slice(1).slice(-1);
  const closed = pieces.slice(0, -1).flatMap(inside);
  return closed.length > 0 || cut ? closed : inside(pieces.at(-1) ?? '');
}

function findFenced(text: string, count: number): string[] {
  const lines = text.split('\n');
  const fences = lines.flatMap((line, index) => (FENCE.test(line) ? [index] : []));
  // A lone prompt may hold fences of its own, so it runs from the first to the last.
  const bounds = count === 1 && fences.length > 2 ? [fences[0] as number, fences.at(-1)] : fences;
  return bounds.flatMap((start, index) =>
    index % 2 === 0 ? [lines.slice((start as number) + 1, bounds[index + 1]).join('\n')] : [],
  );
}

/** Takes off a fence that is around the whole text. */
function stripFence(text: string): string {
  const trimmed = text.trim();
  if (!trimmed.startsWith('```') || !trimmed.endsWith('```')) return trimmed;
  return (findFenced(trimmed, 1)[0] ?? trimmed.slice(3, -3)).trim();
}

/**
 * Up to `count` prompts from a reply: those in tags, else those in fences, else the reply itself.
 * Of a reply that was `cut`, only a closed tag shows that a prompt is whole.
 * Each is in the form in which a prompt file reads back, so that what was scored is what gets deployed.
 */
export function readProposals(reply: string, count: number, cut = false): string[] {
  const text = withoutFirstThinking(reply)
    .replace(/\r\n?/g, '\n')
    .replace(/[^\P{Cc}\n\t]|\p{Cs}/gu, '');
  const found = cut
    ? findTagged(text, cut)
    : [findTagged(text, cut), findFenced(text, count)].find((prompts) => prompts.length > 0);
  const prompts = (found ?? text.split(CLOSES, 1))
    .map(stripFence)
    // "between <prompt> and </prompt>" is the request's own wording, said back.
    .filter((prompt) => /\p{L}/u.test(prompt) && prompt !== 'and' && prompt.length <= MAX_PROMPT_LENGTH)
    .filter((prompt) => !REFUSAL.test(prompt));
  return [...new Set(prompts)].slice(0, count);
}
