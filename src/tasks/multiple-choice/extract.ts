import type { Extraction } from '../../core/task.ts';
import { afterThinking } from '../../util/text.ts';
import { withoutAnyThinking } from '../../util/thinking.ts';
import {
  ANSWER_FIELD,
  ANSWER_IS,
  ANSWER_LINE,
  BOXED,
  type Form,
  findStatements,
  HEADING,
  LETTERED_LINE,
  LONE_LETTER,
  OPTION_ASIDE,
  OPTION_CHOICE,
  OPTION_MENTION,
  type Statement,
} from './statements.ts';

// Nothing has to follow the letter, so "this answer depends" reads as D. The fault is kept on purpose.
const REFERENCE_PATTERNS = [
  /(?<![\p{L}\p{N}])answer(?![\p{L}\p{N}])[\s:]{0,1000}\(?([A-D])/giu,
  /(?<![\p{L}\p{N}])(?:option|choice)(?![\p{L}\p{N}])(?:\sis)?[\s:]{0,1000}\(?([A-D])/giu,
  /^\(?([A-D])\)? ?(?:\.|$)/gm,
];

const STANDARD_FORMS = [ANSWER_LINE, OPTION_CHOICE, OPTION_MENTION, LONE_LETTER];
const END_OF_TURN = /<\|(?:return|end|im_end|eot_id)\|>/g;
const FULL_WIDTH = /[Ａ-Ｄ]/g;
const CONCLUDES = /\b(?:wait|actually|correct\w*|final\w*|so|therefore|thus|hence)\b/i;
const RETRACTS = /\b(?:wait|actually|correction|on second thought|I was wrong)\b/i;
const SUPPOSES = /\b(?:if|unless|were|without|otherwise|might|may|some|many|students)\b/i;

function normalize(text: string): string {
  return text
    .replace(/[*_`]+/g, '')
    .replace(/\s{2,}|[^\S \n]/g, (run) => (run.includes('\n') ? '\n' : ' '))
    .trim();
}

function readAsReference(reply: string): string | null {
  const text = normalize(afterThinking(reply));
  for (const pattern of REFERENCE_PATTERNS) {
    let letter: string | undefined;
    for (const match of text.matchAll(pattern)) letter = match[1];
    if (letter) return letter.toUpperCase();
  }
  return null;
}

/** Several such lines are a list of the options, and one in the middle of a reply is a remark. */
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
function readPick(text: string, find: (form: Form) => Statement[]): string | null {
  const inOrder = (...forms: Form[]): Statement[] => forms.flatMap(find).sort((a, b) => a.index - b.index);
  const last = (...forms: Form[]): Statement | undefined => inOrder(...forms).at(-1);
  const spoken = inOrder(ANSWER_IS, BOXED);
  const asserted = spoken.findLast(({ before }) => !SUPPOSES.test(before));
  const clearest = last(ANSWER_LINE, ANSWER_FIELD) ?? asserted ?? spoken.at(-1);
  if (clearest) {
    const option = last(OPTION_CHOICE);
    const lastIndex = Math.max(clearest.index, asserted?.index ?? 0);
    if (option && RETRACTS.test(text.slice(lastIndex, option.index)) && !SUPPOSES.test(option.before))
      return option.letter;
    return weighLater(clearest, asserted && asserted.index > clearest.index ? asserted : spoken.at(-1));
  }
  const statement = last(OPTION_CHOICE, LONE_LETTER, HEADING);
  if (statement) return statement.letter;
  const aside = last(OPTION_ASIDE)?.letter;
  const isOnlyMention = aside && find(OPTION_MENTION).every(({ letter }) => letter === aside);
  return readLetteredLine(text, find(LETTERED_LINE)) ?? (isOnlyMention ? aside : null);
}

/** `standard` gives a letter only where one of its own three patterns finds the reply's pick. */
export function extract(reply: string, mode: Extraction): string | null {
  if (mode === 'reference') return readAsReference(reply);
  const visible = withoutAnyThinking(reply);
  // Most replies keep the contract, and need no search.
  const kept = /(?:^|\n)Answer: ([A-D])$/.exec(visible.slice(-10))?.[1];
  if (kept) return kept;
  const text = normalize(visible.replace(END_OF_TURN, '')).replace(FULL_WIDTH, (letter) =>
    letter.normalize('NFKC'),
  );
  const pick = readPick(text, (form) => findStatements(text, form));
  if (mode === 'lenient') return pick;
  return STANDARD_FORMS.some((form) => findStatements(text, form).at(-1)?.letter === pick) ? pick : null;
}
