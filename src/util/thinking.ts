import { afterThinking, withoutThinking } from './text.ts';

const { raw } = String;

const TAGS = 'thinking|thought|thoughts|reasoning|seed:think';

const OPENS = [
  `<(?:${TAGS})>`,
  raw`\[THINK\]`,
  '◁think▷',
  raw`<\|(?:begin_of_thought|START_THINKING)\|>`,
  raw`<\|channel\|?>(?:analysis|thought)`,
  // A server that strips gpt-oss's markers leaves the channel's name glued to the text.
  '^analysis(?=[a-z])',
];

const CLOSES = [
  `</(?:${TAGS})>`,
  raw`\[/THINK\]`,
  '◁/think▷',
  raw`<\|(?:end_of_thought|END_THINKING)\|>`,
  raw`<\|channel\|>final(?:<\|message\|>)?`,
  raw`<channel\|>`,
  'assistantfinal',
];

const MARKER = new RegExp(`(${OPENS.join('|')})|${CLOSES.join('|')}`, 'gi');

/**
 * A reply without thinking in any model's notation. Agents are shown `withoutThinking`, which knows `<think>` alone:
 * what they are shown is part of the requests by which replies are stored.
 */
export function withoutAnyThinking(reply: string): string {
  const text = withoutThinking(reply);
  let kept: string[] = [];
  /** Undefined while the model is thinking. */
  let from: number | undefined = 0;
  for (const { 0: marker, 1: opens, index } of text.matchAll(MARKER)) {
    if (opens && from !== undefined) kept.push(text.slice(from, index));
    // A closing marker without an opening one drops all before it, since a chat template may have opened the thinking.
    if (!opens && from !== undefined) kept = [];
    from = opens ? undefined : index + marker.length;
  }
  return [...kept, from === undefined ? '' : text.slice(from)].join('\n');
}

/**
 * Drops `<think>` as `withoutThinking` does, and a block in another notation only where it opens the reply. It is for a
 * reply that may itself speak of tags such as `<reasoning>`, as a prompt does.
 */
export function withoutFirstThinking(reply: string): string {
  const text = withoutThinking(reply);
  const markers = [...text.matchAll(MARKER)];
  if (markers[0]?.index !== 0 || !markers[0][1]) return text;
  const close = markers.find((marker) => !marker[1]);
  return close ? text.slice(close.index + close[0].length).trim() : '';
}

/**
 * Drops all up to the last `</think>`, and any other thinking only if the rest opens with some. It is for a free-text
 * answer, which may speak of a `<think>` tag or start with the word "Analysis".
 */
export function withoutOpeningThinking(reply: string): string {
  const text = afterThinking(reply).trim();
  if (/^analysis/i.test(text) && !/^analysis[A-Z]|assistantfinal/.test(text)) return text;
  const opensWithThinking = /^<think>/i.test(text) || text.search(MARKER) === 0;
  return opensWithThinking ? withoutAnyThinking(text).trim() : text;
}
