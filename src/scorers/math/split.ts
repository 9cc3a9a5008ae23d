const OPENERS = '([{⦃';
const CLOSERS = ')]}⦄';

/** The text with whatever stands inside brackets or a matrix blanked out. Any closer ends any opener, as in `[0, 1)`. */
function blankNested(text: string): string {
  let depth = 0;
  return text.replace(/\\begin|\\end|./gs, (token) => {
    if (token === '\\end' || CLOSERS.includes(token)) depth--;
    const shown = depth > 0 ? '#'.repeat(token.length) : token;
    if (token === '\\begin' || OPENERS.includes(token)) depth++;
    return shown;
  });
}

/** Splits where `separator`, a global pattern, matches outside all brackets. */
export function splitOutside(text: string, separator: RegExp): { parts: string[]; separators: string[] } {
  const parts: string[] = [];
  const separators: string[] = [];
  let from = 0;
  for (const { 0: match, index } of blankNested(text).matchAll(separator)) {
    parts.push(text.slice(from, index).trim());
    separators.push(match);
    from = index + match.length;
  }
  return { parts: [...parts, text.slice(from).trim()], separators };
}

/** The two brackets around the whole text, such as `[)`, and what they hold. */
export function readBrackets(text: string): { brackets: string; inside: string } | undefined {
  if (!/^[([{⦃]#*[)\]}⦄]$/.test(blankNested(text))) return undefined;
  return { brackets: `${text[0]}${text.at(-1)}`, inside: text.slice(1, -1).trim() };
}

/** Outside brackets `12,345` is one number. Inside them it is two. */
export function withoutThousands(text: string): string {
  const outside = blankNested(text);
  return text.replace(/(?<![\d.^_]|\d,)[1-9]\d{0,2}(?:,\d{3})+(?!,?\d)/g, (number, index: number) =>
    outside[index] === '#' ? number : number.replaceAll(',', ''),
  );
}

/** Each choice of signs. With a `∓` the signs go together, and without one each is free. */
export function expandSigns(text: string): string[] {
  const count = text.match(/±/g)?.length ?? 0;
  if (text.includes('∓'))
    return [text.replaceAll('±', '+').replaceAll('∓', '-'), text.replaceAll('±', '-').replaceAll('∓', '+')];
  if (count === 0 || count > 3) return [text];
  return ['+', '-'].flatMap((sign) => expandSigns(text.replace('±', sign)));
}
