import { parseJson } from './files.ts';

/** As `parseJson`, except that each number which `staysText` picks becomes a string, spelled as it was. */
export function parseWithNumbersAsText(text: string, staysText: (number: string) => boolean): unknown {
  const plain = parseJson(text);
  if (plain === undefined) return undefined;
  let inString = false;
  const quoted = text.replace(/\\.|"|-?\d[\d.eE+-]*/g, (token) => {
    if (token === '"') inString = !inString;
    return inString || token === '"' || !staysText(token) ? token : `"${token}"`;
  });
  return quoted.length === text.length ? plain : parseJson(quoted);
}

/** A number that would print differently stays text, so that an option `2.50` is not asked as `2.5`. */
export function parseKeepingNumbers(text: string): unknown {
  return parseWithNumbersAsText(text, (number) => String(Number(number)) !== number);
}

/** Plain JSON, except that an integer which would lose digits stays text. */
export function parseKeepingDigits(text: string): unknown {
  if (!/\d{16}/.test(text)) return parseJson(text);
  return parseWithNumbersAsText(text, (number) => /^-?\d+$/.test(number) && !Number.isSafeInteger(+number));
}
