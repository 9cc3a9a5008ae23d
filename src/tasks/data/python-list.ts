const ITEM = /(\s*,\s*|\s*)(?:'([^'\\]*(?:\\.[^'\\]*)*)'|"([^"\\]*(?:\\.[^"\\]*)*)"|(-?\d[\d.eE+-]*))/sy;
const ESCAPE = /\\(x[\da-fA-F]{2}|u[\da-fA-F]{4}|U00(?:0[\da-fA-F]|10)[\da-fA-F]{4}|[\\'"nrt])/g;
const CONTROLS: Record<string, string> = { n: '\n', r: '\r', t: '\t' };

function resolveEscapes(text: string): string {
  return text.replace(ESCAPE, (_, code: string) =>
    code.length > 1 ? String.fromCodePoint(Number.parseInt(code.slice(1), 16)) : (CONTROLS[code] ?? code),
  );
}

/** Strings or numbers as Python prints a list of them, or as NumPy does, without commas. Undefined for anything else. */
export function parsePythonList(
  text: string,
  readNumber: (written: string) => unknown = String,
): unknown[] | undefined {
  if (!text.startsWith('[') || !text.endsWith(']')) return undefined;
  const inner = text.slice(1, -1).trim().replace(/,$/, '').trimEnd();
  const items: unknown[] = [];
  const separators = new Set<string>();
  for (ITEM.lastIndex = 0; ITEM.lastIndex < inner.length; ) {
    const [whole, gap = '', single, double, number] = ITEM.exec(inner) ?? [];
    if (whole === undefined || (items.length === 0) !== (gap === '')) return undefined;
    if (gap) separators.add(gap.trim());
    items.push(number ? readNumber(number) : resolveEscapes(single ?? double ?? ''));
  }
  // With both kinds, a comma may belong to a number, or be missing.
  return separators.size > 1 ? undefined : items;
}
