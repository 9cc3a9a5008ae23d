import { hashJson } from '../util/hash.ts';
import { clip, formatCount, withoutControls } from '../util/text.ts';

// Text on its way into a spreadsheet, and back.

/** Excel's cells hold 32,767 characters. */
const MAX_LENGTH = 32_000;

const FORMULA = /^[=+\-@＝＋－＠]/;
const MONTH =
  'jan(uary)?|feb(ruary)?|mar(ch)?|apr(il)?|may|june?|july?|aug(ust)?|sep(t|tember)?|oct(ober)?|(nov|dec)(ember)?';
/** What a spreadsheet takes for a number, a date, a time or a truth value, and so shows and saves in its own way. */
const VALUE = new RegExp(
  String.raw`^(true|false|(?=.*\d)(\P{L}|(?<=\d)e|[ap]m|(${MONTH})(?!\p{L}))+)$`,
  'iu',
);
const MAX_VALUE_LENGTH = 400;
/** A longer one is saved as `1.23457E+11`. */
const STABLE_NUMBER = /^(?:0|[1-9]\d{0,10})$/;

/** The text without what a spreadsheet or an editor may change: line ends, kinds of space, outer blanks, leading apostrophes. */
export function fromCell(cell: string): string {
  const lines = cell
    .normalize()
    .replace(/\p{Zs}/gu, ' ')
    .split(/\r+\n?|\n/);
  const text = lines.map((line) => line.trimEnd()).join('\n');
  return text.replace(/^['\s]+/, '').trimEnd();
}

/** A cell that stays text. One that is cut ends in a hash, so that it still tells its text from any other. */
export function toCell(written: string): string {
  const whole = withoutControls(written.replace(/\r+\n?/g, '\n').replace(/\p{Cs}/gu, '\ufffd')).trim();
  const text =
    whole.length > MAX_LENGTH
      ? `${clip(whole, MAX_LENGTH)}\n[Cut from ${formatCount(whole.length)} characters, ${hashJson(whole).slice(0, 8)}]`
      : whole;
  const isValue = text.length <= MAX_VALUE_LENGTH && VALUE.test(text) && !STABLE_NUMBER.test(text);
  return isValue || FORMULA.test(text) ? `'${text}` : text;
}

/** Whether a cell that came back from a spreadsheet holds this text. A script may have copied the text itself. */
export function holdsText(cell: string, text: string): boolean {
  return fromCell(cell) === fromCell(toCell(text)) || fromCell(cell) === fromCell(text);
}
