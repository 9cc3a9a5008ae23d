import { areSame, type ParsedAnswer } from './answer.ts';
import { parseExpression } from './expression.ts';
import { LIMITS, spend, type WorkLimit } from './limits.ts';
import { compact } from './normalize.ts';
import { isConstant, type Samples, sample, withoutScale } from './samples.ts';
import { expandSigns, readBrackets, splitOutside, withoutThousands } from './split.ts';
import { VARIABLE } from './tokens.ts';
import { splitUnit } from './units.ts';

const LIST_SEPARATOR = /(?:[,;] ?)?\b(?:and|or)\b|[,;]/g;
const MATRIX = /^(.*?)\\begin ?\{([pb]matrix)\}(.*)\\end ?\{\2\}$/;
const ARRAY = /[([] ?\\begin\{array\} ?\{[lcr ]+\}(.*?)\\end\{array\} ?[)\]]/g;
const RATIO_TERM = `(?:${VARIABLE}|[A-Z]{2})`;
/** What may stand before `=` as a label: `x`, `AB`, `f(x)`, `(x,y)`, `\angle A`, `\vec{v}`, `|PQ|` or `a:b`. */
const NAME = new RegExp(
  String.raw`^(?:${VARIABLE}(?:\([a-z]\))?|(?:\\angle)?[A-Z]{1,3}|\(${VARIABLE}(?:,${VARIABLE})+\)|\\vec\{[a-z]\}|\|[A-Z]{2}\||${RATIO_TERM}(?::${RATIO_TERM})+)$`,
);

function readSamples(text: string, allowance: WorkLimit): Samples | undefined {
  try {
    return sample(parseExpression(text), allowance);
  } catch {
    return undefined;
  }
}

function readScalar(text: string, allowance: WorkLimit): ParsedAnswer {
  const [amount, unit] = splitUnit(text);
  const samples = readSamples(amount, allowance);
  const word = /^[a-z][a-z ]+$/i.test(text) ? compact(text).toLowerCase() : undefined;
  if (samples) return { kind: 'formula', samples, unit, word };
  return { kind: 'text', text: word ?? compact(text).replace(/^\+∞$/, '∞') };
}

function readMatrix(factor: string, body: string, allowance: WorkLimit): ParsedAnswer | undefined {
  // In `1 + 2 A`, what stands before the matrix is not its factor.
  if (splitOutside(factor, /(?<=.)[-+]/g).parts.length > 1) return undefined;
  const scale = factor
    .trim()
    .replace(/ ?\*$/, '')
    .replace(/^[-+]$/, '$&1');
  const rows = body
    .replace(/\\\\ ?$/, '')
    .split(/\\\\(?:\[\d+(?:pt|mm|ex|em)\])?/)
    .map((row) => row.split('&'));
  const items = rows.flat().map((cell) => readItem(scale ? `(${scale})*(${cell})` : cell.trim(), allowance));
  // A column vector is as often written as a tuple.
  const layout = items.length === rows.length ? '()' : rows.map((row) => row.length).join();
  return { kind: 'ordered', layout, items };
}

function readEquation(sides: string[], allowance: WorkLimit): ParsedAnswer | undefined {
  const [first = '', second] = sides;
  const difference = sides.length === 2 ? readSamples(`(${first})-(${second})`, allowance) : undefined;
  const balance = difference && !isConstant(difference) ? withoutScale(difference) : undefined;
  const name = NAME.test(compact(first)) ? compact(first) : undefined;
  if (balance && !name) return { kind: 'equation', balance };
  // A chain such as `x = 1/2 = 0.5` is one value, if it is true.
  const values = sides.slice(name ? 1 : 0).map((side) => readList(side, allowance));
  const last = values.at(-1) as ParsedAnswer;
  if (!values.every((value) => value === last || areSame(value, last))) return undefined;
  // The balance took any unit or word for a product.
  const isPlain = last.kind === 'formula' && !last.unit && !last.word;
  return { ...last, name, balance: isPlain ? balance : undefined };
}

function negate(term: string): string {
  return term.startsWith('-') && NAME.test(compact(term.slice(1))) ? term.slice(1) : `-(${term})`;
}

/** Reads `1 < x ≤ 2`, `x > 3` or `-x > 3` as an interval. */
function readInequality(sides: string[], signs: string[], allowance: WorkLimit): ParsedAnswer | undefined {
  const isRising = signs.every((sign) => '<≤'.includes(sign));
  if (!isRising && !signs.every((sign) => '>≥'.includes(sign))) return undefined;
  // Negating every side turns the signs round.
  const isNegated = sides.some((side) => NAME.test(compact(negate(side))));
  const stated = isNegated ? sides.map(negate) : sides;
  const terms = isRising !== isNegated ? stated : stated.toReversed();
  const closed = (isRising !== isNegated ? signs : signs.toReversed()).map((sign) => '≤≥'.includes(sign));
  const isName = terms.map((term) => NAME.test(compact(term)));
  const at = isName.indexOf(true);
  if (at < 0 || at > 1 || at !== isName.lastIndexOf(true) || terms.length > at + 2) return undefined;
  return {
    kind: 'ordered',
    name: compact(terms[at] ?? ''),
    layout: (closed[at - 1] ? '[' : '(') + (closed[at] ? ']' : ')'),
    items: [terms[at - 1] ?? '-∞', terms[at + 1] ?? '∞'].map((end) => readItem(end, allowance)),
  };
}

/** An interval less one point is the two intervals beside that point. */
function splitAtHole(text: string): string {
  return text.replace(/^([([][^,]+), ?([^,]+[)\]]) ?[∖-] ?⦃([^,±⦄]+)⦄$/, '$1,$3)∪($3,$2');
}

function readStructure(text: string, allowance: WorkLimit): ParsedAnswer | undefined {
  const { parts: sides, separators: signs } = splitOutside(text, /[=∈<>≤≥]/g);
  if (signs.length > 0)
    return signs.every((sign) => '=∈'.includes(sign))
      ? readEquation(sides, allowance)
      : readInequality(sides, signs, allowance);
  const { parts } = splitOutside(splitAtHole(text), /∪|(?<=[)\]] ?)U(?= ?[([])/g);
  if (parts.length > 1) return { kind: 'union', items: parts.map((part) => readItem(part, allowance)) };
  const [, factor = '', , body] = MATRIX.exec(text) ?? [];
  if (body) return readMatrix(factor, body, allowance);
  const { brackets, inside = '' } = readBrackets(text) ?? {};
  if (!brackets) return undefined;
  const entries = splitOutside(inside, /,/g).parts;
  if (brackets === '⦃⦄' || brackets === '{}')
    return inside ? readEntries(entries, allowance) : { kind: 'list', items: [] };
  if (entries.length === 1) return undefined;
  return { kind: 'ordered', layout: brackets, items: entries.map((entry) => readItem(entry, allowance)) };
}

function readItem(text: string, allowance: WorkLimit): ParsedAnswer {
  spend(allowance, 'items', 1);
  // An exact value stands, whatever rounding follows it.
  const exact = text.replace(/(?<=.)≈ ?-?\d*\.\d+$/, '').trim();
  return readStructure(exact, allowance) ?? readScalar(exact, allowance);
}

/** `x = 1, y = 2` is the point `(x, y) = (1, 2)`. It is not a list of solutions, as `x_1 = 1, x_2 = 2` is. */
function asPoint(items: ParsedAnswer[]): ParsedAnswer | undefined {
  const names = new Set(items.flatMap(({ name }) => name?.replace(/_.*/, '') ?? []));
  if (names.size < 2) return undefined;
  const isSortable = items.every(({ name }) => name?.length === 1);
  const sorted = isSortable ? items.toSorted((a, b) => ((a.name ?? '') < (b.name ?? '') ? -1 : 1)) : items;
  return { kind: 'ordered', layout: '()', items: sorted, name: `(${sorted.map(({ name }) => name).join()})` };
}

function readEntries(entries: string[], allowance: WorkLimit): ParsedAnswer {
  const items = entries
    .flatMap((entry) => (entry.includes('⦃') ? [entry] : expandSigns(entry)))
    .map((entry) => readItem(entry, allowance));
  return items.length === 1 ? (items[0] as ParsedAnswer) : (asPoint(items) ?? { kind: 'list', items });
}

function readList(text: string, allowance: WorkLimit): ParsedAnswer {
  const { parts, separators } = splitOutside(withoutThousands(text), LIST_SEPARATOR);
  const answer = readEntries(parts, allowance);
  if (separators.length === 0 || !separators.every((separator) => separator.endsWith('or'))) return answer;
  if (answer.kind === 'ordered') return { kind: 'text', text: compact(text) };
  if (answer.kind !== 'list') return answer;
  // `1/2 or 0.5` says one thing twice.
  const [first] = answer.items;
  const isRestated = answer.items.every((a) => answer.items.every((b) => a === b || areSame(a, b)));
  if (first && isRestated) return first;
  return parts.every((part) => /[<>≤≥]/.test(part)) ? { kind: 'union', items: answer.items } : answer;
}

/** Reads normalized text, and throws once it is past a limit. */
export function readAnswer(text: string): ParsedAnswer {
  const allowance = { items: LIMITS.items, work: LIMITS.work };
  return readList(text.replace(ARRAY, '\\begin{pmatrix}$1\\end{pmatrix}'), allowance);
}
