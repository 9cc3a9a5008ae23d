import type { Question, Shuffle } from '../../core/task.ts';
import { formatCount, withoutControls } from '../../util/text.ts';
import { FileFault } from './rows.ts';

const MAX_NAME_LENGTH = 200;
const MAX_TEXT_LENGTH = 1_000_000;

/** `gpqa` is multiple choice under the Python reference's ids. `any` needs no options. */
export type TaskKind = 'gpqa' | 'multiple-choice' | 'any';

/** How a task wants its rows read. */
export interface ReadOptions {
  /** The task's name, which starts generated ids. */
  name: string;
  kind: TaskKind;
  map?: (row: unknown) => unknown;
  shuffle: Shuffle;
  forAgent?: boolean;
  keepsExpectedWhole?: boolean;
}

/** Where a column goes that is no part of a layout. `closed` is in `meta` alone, and `open` in `openMeta` too. */
export type Place = 'asked' | 'open' | 'closed' | 'unread';

/** What a row shows of how its answer names an option. */
export interface AnswerClues {
  /** The options before their prefixes were removed. */
  written: string[];
  /** The right option's position, where the layout alone gives it. */
  position?: number;
  correctFirst?: boolean;
  /** Whether a number is a position, not an option's text. Without it, a number never is. */
  numbered?: 'maybe' | 'likely' | 'surely';
  countsFromZero?: boolean;
}

/** A row that has all it needs, with its answer still as it was written. */
export interface Entry extends Omit<Question, 'id'> {
  where: string;
  /** Empty if the row has none. */
  ownId: string;
  /** The question without its passage, trimmed and with its line ends as the file has them. */
  stem?: string;
  /** Absent without options. */
  clues?: AnswerClues;
  /** A warning, which is given if every row has one. */
  doubt?: string;
  /** Where its other cells went. */
  places?: { name: string; place: Place }[];
}

export function checkLength(text: string, what: string, where: string): string {
  if (text.length <= MAX_TEXT_LENGTH) return text;
  throw new FileFault(`${where}: ${what} is over the limit of ${formatCount(MAX_TEXT_LENGTH)} characters.`);
}

/** Trimmed and with LF, so that saving a file on Windows changes no question and no id. */
export function tidy(text: string): string {
  return text.replace(/\r\n?/g, '\n').trim();
}

export function readText(value: unknown, what: string, where: string): string {
  if ((typeof value === 'object' && value !== null) || typeof value === 'function') {
    throw new FileFault(`${where}: ${what} must be text, not a list or an object.`);
  }
  return tidy(checkLength(String(value ?? ''), what, where));
}

/** Refuses an id or a domain that is not one short, plain line, since they go into test names and summaries. */
function checkName(text: string, what: string, where: string): string {
  if (text.length > MAX_NAME_LENGTH || /[\n\t]/.test(text) || withoutControls(text) !== text) {
    throw new FileFault(
      `${where}: ${what} must be one line of at most ${MAX_NAME_LENGTH} characters, with no control character.`,
    );
  }
  return text;
}

export function readId(value: unknown, where: string): string {
  return checkName(readText(value, 'the id', where), 'the id', where);
}

export function readDomain(value: unknown, where: string, what = 'the subject'): string {
  return checkName(readText(value, what, where).replace(/\s+/g, ' '), what, where) || 'General';
}
