const THINKING_OPENS = /<think>/i;
const THINKING_CLOSES = /<\/think>/i;

/** What follows the last `</think>`. */
export function afterThinking(reply: string): string {
  return reply.split(THINKING_CLOSES).at(-1) ?? '';
}

/** A reply without its thinking, be that closed or cut off. */
export function withoutThinking(reply: string): string {
  return (afterThinking(reply).split(THINKING_OPENS, 1)[0] ?? '').trim();
}

function escapeFirst(text: string): string {
  return `\\u${text.charCodeAt(0).toString(16).padStart(4, '0')}${text.slice(1)}`;
}

/** Shows control characters as escapes, so that foreign text cannot drive a terminal. Keeps tabs and newlines. */
export function withoutControls(text: string): string {
  return text.replaceAll('\r\n', '\n').replace(/[^\P{Cc}\n\t]|[\u202a-\u202e\u2066-\u2069]/gu, escapeFirst);
}

/** GitHub obeys `::name::` at the start of a line. It, Azure and TeamCity obey `##[name]` and its kin anywhere. */
const CI_COMMAND = /(?<![\w>)\]]):(?=:[\w:-])|^:(?=:)|#(?=#(?:vso|teamcity)?\[)/gim;

/** Text that can drive neither a terminal nor a CI log. The escapes are JSON's, so JSON keeps its meaning. */
export function printable(text: string): string {
  return withoutControls(text).replace(CI_COMMAND, escapeFirst);
}

export function oneLine(text: string): string {
  return printable(text.replace(/\s+/g, ' ').trim());
}

/** `1980` as `1,980`. Loading the locale data for `toLocaleString` would delay the first request. */
export function formatCount(count: number): string {
  return String(count).replace(/\B(?=(\d{3})+$)/g, ',');
}

/** `1 question`, `1,980 questions`. */
export function pluralize(count: number, noun: string, plural = `${noun}s`): string {
  return `${formatCount(count)} ${count === 1 ? noun : plural}`;
}

/** The first few items, then how many more there are. */
export function formatList(items: readonly string[], most = 8): string {
  const rest = items.length - most;
  return items.slice(0, most).join(', ') + (rest > 0 ? ` and ${rest} more` : '');
}

/** `0.601` as `60.1%`. */
export function formatPercent(rate: number): string {
  return `${(rate * 100).toFixed(1)}%`;
}

const CUT = '\n[...]\n';

/** At most `most` characters: the start and the end, where a reply's answer is. */
export function clip(text: string, most: number): string {
  if (text.length <= most) return text;
  const room = Math.max(0, most - CUT.length);
  const head = Math.ceil(room * 0.55);
  // Servers refuse half of a surrogate pair.
  return (text.slice(0, head) + CUT + text.slice(text.length - (room - head))).replace(/\p{Cs}/gu, '');
}

/** The start of a text, on one line. It is a copy, since a slice would keep the whole text in memory. */
export function excerpt(text: string, most = 60): string {
  const start = [
    ...text
      .slice(0, 4 * most)
      .replace(/\s+/g, ' ')
      .trim(),
  ];
  return start.length > most || text.length > 4 * most
    ? `${start.slice(0, most - 1).join('')}…`
    : start.join('');
}

/** What a fence or backticks around the whole text hold, with every character as it was. JSON is read from this. */
export function withoutFence(text: string): string {
  return text.trim().replace(/^`{1,3}(?:json)?|`{1,3}$/gi, '');
}

export function keepAlphanumerics(text: string): string {
  return text.replace(/[^\p{L}\p{N}]+/gu, '');
}
