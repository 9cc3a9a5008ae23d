import type { Shuffle } from '../../core/task.ts';
import { formatList, pluralize } from '../../util/text.ts';
import type { Entry } from './entry.ts';

const LETTER = String.raw`\(?[A-D]\)?`;
const LETTER_LIST = new RegExp(
  String.raw`^(?:(?:both|either|neither|only|all of|options?|choices?|answers?) ){0,2}${LETTER}(?:(?:,? (?:and|or|nor|&) |, ?)${LETTER}){1,3}(?: only| are \w+)?\.?$`,
  'i',
);
const BY_PLACE =
  /\b(?:all|none|both|neither|either|any) (?:of )?(?:the )?(?:(?:options|choices|answers) )?(?:above|below|preceding|previous)\b/i;
const BY_LETTER =
  /\b(?:[Bb]oth|[Nn]either|[Ee]ither) \(?[A-D]\)? (?:and|nor|or) \(?[A-D]\b|\b(?:[Oo]ption|[Cc]hoice)s? \(?[A-D]\b/;

function pointsAtOthers(option: string): boolean {
  return LETTER_LIST.test(option) || BY_PLACE.test(option) || BY_LETTER.test(option);
}

/** One line for each kind of doubt, with ids and line numbers only. */
export function collectWarnings(entries: Entry[], skipped: string[], shuffle: Shuffle): string[] {
  const warnings: string[] = [];
  const warn = (found: Entry[], what: string, advice: string): void => {
    const ids = found.map(({ id }) => id);
    if (ids.length > 0)
      warnings.push(`${pluralize(ids.length, 'question')} with ${what} (${formatList(ids, 5)}). ${advice}`);
  };

  if (skipped.length > 0) {
    warnings.push(
      `skipped ${pluralize(skipped.length, 'row')} with a missing option (${formatList(skipped, 5)}).`,
    );
  }
  const duplicated = entries.filter(({ choices }) => new Set(choices).size < choices.length);
  warn(duplicated, 'duplicate options', 'Only one position counts as right.');
  if (shuffle === 'none') {
    const fixed = entries.filter(({ layout }) => layout === 'correct-first');
    warn(fixed, 'the right option in the first column', 'With shuffle: none, their answer is always A.');
  } else {
    // Options in GPQA's columns have no letters, so an "A and B" there names things in the question.
    const pointing = entries.filter(
      ({ layout, choices }) => layout !== 'correct-first' && choices.some(pointsAtOthers),
    );
    warn(
      pointing,
      'an option like "both A and B", which shuffling breaks',
      'Set shuffle: none to keep the order.',
    );
  }
  return warnings;
}
