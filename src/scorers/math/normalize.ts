const SYMBOLS: Record<string, string> = {
  '−': '-',
  '–': '-',
  '×': '*',
  '·': '*',
  '⋅': '*',
  '÷': '/',
  '²': '^{2}',
  '³': '^{3}',
  '√': '\\sqrt ',
  π: '\\pi ',
  θ: '\\theta ',
  '**': '^',
  '<=': '≤',
  '>=': '≥',
  // Without the space it may be a factorial, as in `n!=6`.
  ' !=': ' ≠',
  '+/-': '±',
};

/** Each meaning gets one spelling, and one character where later steps split on it. */
const COMMANDS = new Map<string, string>(
  Object.entries({
    '': 'left right big Big bigl bigr Bigl Bigr bigg Bigg biggl biggr displaystyle textstyle',
    ' ': 'quad qquad',
    '\\frac': 'dfrac tfrac cfrac',
    '\\binom': 'dbinom tbinom',
    '*': 'cdot times ast',
    '/': 'div',
    '±': 'pm',
    '∓': 'mp',
    '∞': 'infty',
    '∪': 'cup',
    '∖': 'setminus backslash',
    '∈': 'in',
    '≈': 'approx',
    '<': 'lt',
    '>': 'gt',
    '≤': 'le leq leqslant',
    '≥': 'ge geq geqslant',
    '≠': 'ne neq',
    '(': 'langle',
    ')': 'rangle',
    '|': 'vert lvert rvert',
    '°': 'degree',
    '⦃': 'lbrace',
    '⦄': 'rbrace',
    '⦃⦄': 'emptyset varnothing',
  }).flatMap(([spelling, names]) => names.split(' ').map((name) => [name, spelling] as const)),
);

/** `⦃` and `⦄` stand for the braces of a set, so that `{` and `}` only ever group. */
const ESCAPES: Record<string, string> = { '{': '⦃', '}': '⦄', '%': '%', $: '¤', '\\': '\\\\', '!': '' };

const WRAPPER =
  /\\(?:text(?:bf|it|rm|normal)?|math(?:rm|bf|it)|mbox|boldsymbol|operatorname|boxed|fbox)\s*\{((?:[^{}]|\{[^{}]*\})*)\}/g;

const LETTER_UNITS: Record<string, string> = { m: 'meter', s: 'second', g: 'gram', h: 'hour', L: 'liter' };

/** After a number, an upright `m` is a unit, and spelling it out keeps it apart from the variable. */
function spellUnits(text: string): string {
  return text.replace(
    /(?<=[\d}]|\\pi)\s*\\(?:text|mathrm|mbox)\s*\{\s*([msghL](?:\/[a-z]+)?(?:\^\d)?)\s*\}/g,
    (_, unit: string) => ` ${unit.replace(/\b[msghL]\b/g, (letter) => LETTER_UNITS[letter] ?? letter)}`,
  );
}

function unwrap(text: string): string {
  const whole = /^\\(?:boxed|fbox) ?\{(.*)\}\.?$/.exec(text)?.[1];
  // The pattern alone would also take `\boxed{1}, \boxed{2}` for one box.
  const inner = whole === undefined || /\\(?:boxed|fbox)/.test(whole) ? text : whole;
  // Two passes reach a font inside a font. Digits keep their group, so that `2^\text{10}` stays a power of ten.
  const open = (_: string, content: string, at: number, all: string): string =>
    /[\^_]/.test(all[at - 1] ?? '') ? `{${content}}` : ` ${content} `;
  return inner.replace(WRAPPER, open).replace(WRAPPER, open);
}

/** LaTeX or plain text without what only changes its look. */
export function normalize(answer: string): string {
  const text = answer
    .replace(/\s+/g, ' ')
    .replace(/^ ?\*\*(.+)\*\* ?$/, '$1')
    .replace(/(?<=\d)(?:,\\! ?|\{,\} ?|\\,)(?=\d{3}(?!\d))/g, '')
    .replace(/\*\*|<=|>=| !=|\+\/-|[−–×·⋅÷²³√πθ]/g, (symbol) => SYMBOLS[symbol] ?? symbol)
    .replace(/\\([a-zA-Z]+)|\\(.)|[$~]/g, (match, name?: string, escaped?: string) =>
      name ? (COMMANDS.get(name) ?? match) : (ESCAPES[escaped ?? ''] ?? ' '),
    );
  return unwrap(spellUnits(text).trim())
    .replace(/\^ ?(?:\\circ|\{ ?\\circ ?\})/g, '°')
    .replace(/\\mathbb ?\{R\}/g, '(-∞,∞)')
    .replace(/\binf(?:inity)?\b/gi, '∞')
    .replace(/ +/g, ' ')
    .trim()
    .replace(/(?<!\.) ?\.$/, '');
}

/** For comparing as text. A space between digits stays, since `2 1/2` is not `21/2`. */
export function compact(text: string): string {
  return text.replace(/(?<!\d) | (?!\d)/g, '').replace(/([\^_])\{(\w)\}(?!\d)/g, '$1$2');
}
