import type { Shuffle } from '../../core/task.ts';
import { formatList, pluralize } from '../../util/text.ts';
import { LETTERS } from '../multiple-choice/letters.ts';
import type { NamedEntry } from './ids.ts';

const BY_PLACE =
  /\b(?:all|none|both|neither|either|any) (?:of )?(?:the )?(?:(?:options|choices|answers) )?(?:above|below|preceding|previous)\b/i;

/** What a spreadsheet saves for a cell that it took for a formula, such as one that starts with = or -. */
const FORMULA_ERROR = /^#(?:NAME\?|N\/A|(?:REF|VALUE|NUM|DIV\/0|ERROR|SPILL)!)$/;
const TOTAL = /^(?:(?:grand |sub)?totals?|sum|average):?$/i;

function letterPatterns(last: string): RegExp[] {
  const own = `[A-${last}]`;
  const letter = String.raw`\(?${own}\)?`;
  const list = String.raw`^(?:(?:both|either|neither|only|all of|options?|choices?|answers?) ){0,2}${letter}(?:(?:,? (?:and|or|nor|&) |, ?)${letter}){1,3}(?: only| are \w+)?\.?$`;
  const inSentence = String.raw`\b(?:[Bb]oth|[Nn]either|[Ee]ither) ${letter} (?:and|nor|or) \(?${own}\b|\b(?:[Oo]ption|[Cc]hoice)s? \(?${own}\b`;
  return [new RegExp(list, 'i'), new RegExp(inSentence)];
}

/** By the number of options, less one. */
const POINTERS = [...LETTERS].map((last) => [BY_PLACE, ...letterPatterns(last)]);

function pointsAtOthers(choices: string[]): boolean {
  return (POINTERS[choices.length - 1] ?? []).some((pattern) =>
    choices.some((option) => pattern.test(option)),
  );
}

/** One line for each kind of doubt, with ids only. */
export function collectWarnings(entries: NamedEntry[], shuffle: Shuffle): string[] {
  const warnings: string[] = [];
  const warn = (found: NamedEntry[], what: string, advice: string): void => {
    const ids = found.map(({ id }) => id);
    if (ids.length > 0)
      warnings.push(`${pluralize(ids.length, 'question')} with ${what} (${formatList(ids, 5)}). ${advice}`);
  };

  const broken = entries.filter(({ text, answer, choices }) =>
    [text, answer, ...choices].some((cell) => FORMULA_ERROR.test(cell)),
  );
  warn(
    broken,
    "a spreadsheet's error, such as #NAME?, for a cell",
    'Format the cell as text, and type it again.',
  );
  const totals = entries.slice(-1).filter(({ text, ownId }) => TOTAL.test(text) || TOTAL.test(ownId));
  warn(totals, "the look of a spreadsheet's total, in the last row", 'Remove that row if it is one.');
  const duplicated = entries.filter(({ choices }) => new Set(choices).size < choices.length);
  warn(duplicated, 'duplicate options', 'Only one position counts as right.');
  if (shuffle === 'none') {
    const fixed = entries.filter(({ clues }) => clues?.correctFirst);
    warn(fixed, 'the right option in the first column', 'With shuffle: none, their answer is always A.');
  } else {
    // Options in GPQA's columns have no letters, so an "A and B" there names things in the question.
    const pointing = entries.filter(({ clues, choices }) => !clues?.correctFirst && pointsAtOthers(choices));
    warn(
      pointing,
      'an option like "both A and B", which shuffling breaks',
      'Set shuffle: none to keep the order.',
    );
  }
  return warnings;
}
