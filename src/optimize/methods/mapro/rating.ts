const MAX_LENGTH = 2000;
/** The scale, said back: "(0-1)", "from 0 (useless) to 1", "between 1 and 10". */
const RANGE =
  /(?<=\b(?:scale|score|rating)[^\d\n]{0,12})[01](?:\.0)?(?: \(\w+\))? ?(?:[-–]|to|and) ?(1|5|10|100)(?:\.0)?(?!\.?\d)/i;
const TOP = /\(out of (\d+)\)/i;
const RATING = /(?<![\w.])(-?\d*[.,]?\d+) ?(?:(%)|(?:\/|out of) ?(\d*\.?\d+))?/gi;
const LABEL = /(?:^|\b(?:score|rating|rate (?:it|this))(?: of| is)?)[^\p{L}\p{N}]*$/iu;

/** A judge's rating, from 0 to 1. Undefined unless the reply gives exactly one. */
export function readRating(reply: string): number | undefined {
  const statedTop = RANGE.exec(reply)?.[1] ?? TOP.exec(reply)?.[1];
  const text = reply.slice(0, MAX_LENGTH).replace(RANGE, '').replace(TOP, '');
  const numbers = [...text.matchAll(RATING)];
  // "1. The output ..." opens a list, and "3 of the steps ..." counts something else.
  const isItem = ({ 0: match, index }: RegExpExecArray): boolean =>
    /^\d ?$/.test(match) && /^(?:[.)] \w| (?!on|because|since|as)[a-z])/.test(text.slice(index + 1));
  const isRating = (number: RegExpExecArray): boolean =>
    !isItem(number) &&
    (LABEL.test(text.slice(0, number.index)) ||
      (numbers.length === 1 && /^\W*$/.test(text.slice(number.index + number[0].length))));
  const values = numbers.filter(isRating).map(([, written = '', percent, denominator]) => {
    const value = Number(written.replace(',', '.'));
    const top = percent ? 100 : (denominator ?? statedTop ?? [1, 10, 100].find((scale) => value <= scale));
    return value / Number(top);
  });
  const [rating = Number.NaN] = values;
  return new Set(values).size === 1 && rating >= 0 && rating <= 1 ? rating : undefined;
}
