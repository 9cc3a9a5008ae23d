// The string comparison of Hendrycks et al., as the reference runs it. Its faults are kept, so that scores can be
// compared with published ones. A step returns undefined where the original raises an error.

function cutUnit(text: string): string | undefined {
  const parts = text.split('\\text{ ');
  return parts.length > 2 ? undefined : parts[0];
}

function dropShortLeftSide(text: string): string {
  const [left = '', right, ...more] = text.split('=');
  return right !== undefined && more.length === 0 && [...left].length <= 2 ? right : text;
}

function braceRoots(text: string): string | undefined {
  const [head, ...tails] = text.split('\\sqrt');
  if (tails.includes('')) return undefined;
  return [head, ...tails.map((tail) => tail.replace(/^[^{]/u, '{$&}'))].join('\\sqrt');
}

function braceFractions(text: string): string | undefined {
  const [head, ...tails] = text.split('\\frac');
  const braced = [head];
  for (const tail of tails) {
    const [first, second] = tail;
    if (first === undefined) return undefined;
    if (first === '{') braced.push(tail);
    else if (second === undefined) return text;
    else if (second === '{') braced.push(`{${first}}${tail.slice(first.length)}`);
    else braced.push(`{${first}}{${second}}${tail.slice(first.length + second.length)}`);
  }
  return braced.join('\\frac');
}

function normalize(answer: string): string | undefined {
  // The order matters, since one deletion can bring the next pattern together.
  let text = answer.replaceAll('\n', '').replaceAll('\\!', '').replaceAll('\\\\', '\\');
  text = text.replaceAll('tfrac', 'frac').replaceAll('dfrac', 'frac');
  for (const mark of ['\\left', '\\right', '^{\\circ}', '^\\circ', '\\$']) text = text.replaceAll(mark, '');
  const bare = cutUnit(text)
    ?.replaceAll('\\%', '')
    .replace(/(^|[ {])\./g, '$10.');
  if (!bare) return bare;
  const rooted = braceRoots(dropShortLeftSide(bare));
  if (rooted === undefined) return undefined;
  return braceFractions(rooted.replaceAll(' ', ''))
    ?.replace(/^0\.5$/, '\\frac{1}{2}')
    .replace(/^(0|-?[1-9]\d*)\/(0|-?[1-9]\d*)$/, '\\frac{$1}{$2}');
}

/** The reference's verdict, which fails `0.25` for `\frac{1}{4}` and passes `3 \text{ or } 5` for `3`. */
export function matchesAsReference(answer: string, gold: string): boolean {
  const left = normalize(answer);
  const right = normalize(gold);
  return left === undefined || right === undefined ? answer === gold : left === right;
}
