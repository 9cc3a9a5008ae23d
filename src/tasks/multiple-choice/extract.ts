import type { Extraction } from '../../core/task.ts';
import { withSingleSpaces } from '../../scorers/normalize.ts';
import { afterThinking } from '../../util/text.ts';
import { withoutAnyThinking } from '../../util/thinking.ts';
import { LETTERS } from './letters.ts';
import { type FormName, findStatements, grammarFor, type Statement } from './statements.ts';

const STANDARD_FORMS: FormName[] = ['answerLine', 'optionChoice', 'optionMention', 'loneLetter'];
const END_OF_TURN = /<\|(?:return|end|im_end|eot_id)\|>/g;
const CONCLUDES = /\b(?:wait|actually|correct\w*|final\w*|so|therefore|thus|hence)\b/i;
const RETRACTS = /\b(?:wait|actually|correction|on second thought|I was wrong)\b/i;
const SUPPOSES = /\b(?:if|unless|were|without|otherwise|might|may|some|many|students)\b/i;

function normalize(text: string): string {
  return withSingleSpaces(text.replace(/[*_`]+/g, ''));
}

/** The Python reference's patterns. Nothing has to follow the letter, so "this answer depends" reads as D. The fault is kept on purpose. */
function referencePatternsFor(letters: string): RegExp[] {
  const { raw } = String;
  return [
    new RegExp(raw`(?<![\p{L}\p{N}])answer(?![\p{L}\p{N}])[\s:]{0,1000}\(?([${letters}])`, 'giu'),
    new RegExp(
      raw`(?<![\p{L}\p{N}])(?:option|choice)(?![\p{L}\p{N}])(?:\sis)?[\s:]{0,1000}\(?([${letters}])`,
      'giu',
    ),
    new RegExp(raw`^\(?([${letters}])\)? ?(?:\.|$)`, 'gm'),
  ];
}

function readAsReference(reply: string, letters: string): string | null {
  const text = normalize(afterThinking(reply));
  for (const pattern of referencePatternsFor(letters)) {
    let letter: string | undefined;
    for (const match of text.matchAll(pattern)) letter = match[1];
    // Where case is ignored, the kelvin sign matches K.
    if (letter) return letter.normalize('NFKC').toUpperCase();
  }
  return null;
}

/**
 * The letter of lines such as "B) 12 N", if they agree and one opens or ends the reply. Several letters are a list of the
 * options, and a line in the middle is a remark.
 */
function readLetteredLine(text: string, lines: Statement[]): string | null {
  const [first] = lines;
  if (!first) return null;
  const isEdge = ({ index }: Statement): boolean => index === 0 || !text.includes('\n', index);
  return lines.every(({ letter }) => letter === first.letter) && lines.some(isEdge) ? first.letter : null;
}

/** A later statement of another letter replaces `first`, or leaves the reply in doubt, or is a mere remark. */
function weighLater(first: Statement, later: Statement | undefined): string | null {
  if (!later || later.index < first.index || later.letter === first.letter) return first.letter;
  if (SUPPOSES.test(later.before)) return RETRACTS.test(later.before) ? null : first.letter;
  return CONCLUDES.test(later.before) ? later.letter : null;
}

/** The reply's pick by every form that we know, the clearest first. */
function readPick(text: string, find: (form: FormName) => Statement[]): string | null {
  const inOrder = (...forms: FormName[]): Statement[] =>
    forms.flatMap(find).sort((a, b) => a.index - b.index);
  const last = (...forms: FormName[]): Statement | undefined => inOrder(...forms).at(-1);
  const spoken = inOrder('answerIs', 'boxed');
  const asserted = spoken.findLast(({ before }) => !SUPPOSES.test(before));
  const clearest = last('answerLine', 'answerField') ?? asserted ?? spoken.at(-1);
  if (clearest) {
    const option = last('optionChoice');
    const lastIndex = Math.max(clearest.index, asserted?.index ?? 0);
    if (option && RETRACTS.test(text.slice(lastIndex, option.index)) && !SUPPOSES.test(option.before))
      return option.letter;
    return weighLater(clearest, asserted && asserted.index > clearest.index ? asserted : spoken.at(-1));
  }
  const statement = last('optionChoice', 'loneLetter', 'heading');
  if (statement) return statement.letter;
  const aside = last('optionAside')?.letter;
  const isOnlyMention = aside && find('optionMention').every(({ letter }) => letter === aside);
  return readLetteredLine(text, find('letteredLine')) ?? (isOnlyMention ? aside : null);
}

/** `standard` gives a letter only where one of its own three patterns finds the reply's pick. */
export function extract(reply: string, mode: Extraction, optionCount = 4): string | null {
  const letters = LETTERS.slice(0, optionCount);
  if (mode === 'reference') return readAsReference(reply, letters);
  const visible = withoutAnyThinking(reply);
  // Most replies keep the contract, and need no search.
  const kept = /(?:^|\n)Answer: ([A-Z])$/.exec(visible.slice(-10))?.[1];
  if (kept && letters.includes(kept)) return kept;
  const grammar = grammarFor(letters);
  const text = normalize(visible.replace(END_OF_TURN, '')).replace(grammar.fullWidth, (letter) =>
    letter.normalize('NFKC'),
  );
  const find = (form: FormName): Statement[] => findStatements(text, grammar, form);
  const pick = readPick(text, find);
  if (mode === 'lenient') return pick;
  return STANDARD_FORMS.some((form) => find(form).at(-1)?.letter === pick) ? pick : null;
}
