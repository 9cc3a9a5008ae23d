/** Each unit, with its other spellings. A final `s` or `.` is dropped before the look-up. */
const UNITS = new Map<string, string>(
  [
    'degree deg',
    'radian rad',
    'percent',
    'dollar usd',
    'cent',
    'mm millimeter millimetre',
    'cm centimeter centimetre',
    'meter metre',
    'km kilometer kilometre',
    'inch inche in',
    'foot feet ft',
    'yard yd',
    'mile mi',
    'gram gm',
    'kg kilogram',
    'pound lb',
    'ounce oz',
    'liter litre',
    'ml milliliter millilitre',
    'gallon gal',
    'second sec',
    'minute min',
    'hour hr',
    'day',
    'week',
    'month',
    'year',
    'unit',
    'people person',
    'children child',
    'mile/hour mph',
  ].flatMap((line) => line.split(' ').map((name, _, [unit = name]) => [name, unit] as const)),
);

const SIGNS: Record<string, string> = { '°': 'degree', '%': 'percent', '¤': 'dollar' };

/** Words in `s` that change or qualify a number, and so are not things counted. */
const NOT_COUNTED =
  /^(?:(?:ten|dozen|hundred|thousand|[a-z]+illion|third|quarter|[a-z]+th)s|halves|less|unless|plus|minus|perhaps|times|[a-z]*cos|abs)$/;

const TRAILING_UNIT =
  /^(.*?\S) (?:(square|sq\.?|cubic) )?([a-z]{2,}\.?)(?: ?(?:\/|per ) ?([a-z]+))? ?(?:\^ ?\{?([23])\}?|(squared|cubed))?$/i;

function nameUnit(spelling: string): string | undefined {
  const word = spelling.toLowerCase().replace(/\.$/, '');
  const known = UNITS.get(word) ?? UNITS.get(word.replace(/s$/, ''));
  if (known) return known;
  // Any plural noun can be what was counted, as in "12 marbles". The vowel tells it from a product such as `pqrs`.
  return /^(?=.*[aeiouy])[a-z]{3,}s$/.test(word) && !NOT_COUNTED.test(word) ? word : undefined;
}

function splitUnitWords(text: string): [string, string] | undefined {
  const [, amount, prefix, word, per, exponent, suffix] = TRAILING_UNIT.exec(text) ?? [];
  if (!amount || !word || !/\d|\\pi/.test(amount)) return undefined;
  const names = (per ? [word, per.replace(/^h$/, 'hour').replace(/^s$/, 'second')] : [word]).map(nameUnit);
  if (names.includes(undefined)) return undefined;
  const shape = (prefix ?? suffix)?.toLowerCase();
  const dimension = exponent ?? (shape && (shape.startsWith('s') ? '2' : '3'));
  return [amount, names.join('/') + (dimension ?? '')];
}

/** Takes a unit off a number. */
export function splitUnit(text: string): [amount: string, unit?: string] {
  if (/^-? ?¤/.test(text)) return [text.replace('¤', '').replace(/ dollars?$/, ''), 'dollar'];
  // In `\sin 30°` the sign belongs to the angle, and is not the unit of the result.
  if (/sin|cos|tan|cot|sec|csc/.test(text) && text.endsWith('°')) return [text];
  const [, amount, sign = ''] = /^([^°%]+)([°%])$/.exec(text) ?? [];
  return amount ? [amount, SIGNS[sign]] : (splitUnitWords(text) ?? [text]);
}
