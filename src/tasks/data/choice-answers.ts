import { LETTERS } from '../multiple-choice/letters.ts';
import type { Entry, TaskKind } from './entry.ts';
import { FileFault } from './rows.ts';

/** The position that an answer names, or -1. */
type AnswerReader = (entry: Entry) => number;

const USE_LETTERS = "Write the file's answers as letters, or give a map that turns them into letters.";

const asText: AnswerReader = ({ answer, clues }) => clues?.written.indexOf(answer) ?? -1;

const asLetter: AnswerReader = ({ answer, choices }) => {
  const letter = /^\(?([a-z])[).]?$/i.exec(answer)?.[1];
  return letter ? LETTERS.slice(0, choices.length).indexOf(letter.toUpperCase()) : -1;
};

const isPosition = ({ answer, choices, clues }: Entry): boolean =>
  clues?.numbered !== undefined && /^[12]?\d(\.0+)?$/.test(answer) && Number(answer) <= choices.length;

/** For a file whose answers could all be positions. A 0 shows that it counts from 0, and a row's option count from 1. */
function numberReader(entries: Entry[]): AnswerReader {
  const zero = entries.find(({ answer }) => Number(answer) === 0);
  const last = entries.find(({ answer, choices }) => Number(answer) === choices.length);
  const fromZero = zero !== undefined || (!last && entries.every(({ clues }) => clues?.countsFromZero));
  const bases = [...(last ? [] : [0]), ...(fromZero ? [] : [1])];
  const texts = entries.filter((entry) => asText(entry) >= 0);

  const surely = entries.every(({ clues }) => clues?.numbered === 'surely');
  const likely = texts.length < entries.length && entries.every(({ clues }) => clues?.numbered === 'likely');
  if (texts.length > entries.length / 2 && !surely && !likely) {
    const unclear = texts.find((entry) =>
      bases.some((base) => Number(entry.answer) - base !== asText(entry)),
    );
    if (unclear) {
      throw new FileFault(
        `${unclear.where}: the answer could be an option's text or its position. ${USE_LETTERS}`,
      );
    }
    if (texts.length === entries.length || bases.length === 0) return asText;
  }
  if (zero && last) {
    throw new FileFault(
      `${zero.where} has the answer 0 and ${last.where} has ${last.choices.length}, so one is no option. ${USE_LETTERS}`,
    );
  }
  if (!fromZero && !last) {
    throw new FileFault(
      `${entries[0]?.where}: the answers are numbers, and no 0 or ${entries[0]?.choices.length} shows whether they count from 0 or from 1. ${USE_LETTERS}`,
    );
  }
  // Under columns that count from 0, an answer past the last of them is no option.
  return ({ answer, clues }) => Number(answer) - (fromZero || clues?.countsFromZero ? 0 : 1);
}

/** An answer such as the blood group "A" is read the way the file's other answers are, if those all agree. */
function letterOrTextReader(entries: Entry[]): AnswerReader {
  const usesLetters = entries.some((entry) => asLetter(entry) >= 0 && asText(entry) < 0);
  const usesTexts = entries.some((entry) => asText(entry) >= 0 && asLetter(entry) < 0);
  return (entry) => {
    const [letter, text] = [asLetter(entry), asText(entry)];
    // The answer may lack the prefix that its option has.
    if (letter < 0) return text < 0 ? entry.choices.indexOf(entry.answer) : text;
    if (text < 0 || entry.choices[letter] === entry.answer) return letter;
    if (usesLetters !== usesTexts) return usesLetters ? letter : text;
    throw new FileFault(
      `${entry.where}: the answer is both a letter and another option's text. Write this one in brackets, such as (A), to mean the letter.`,
    );
  };
}

function noOption({ where, answer, choices, clues }: Entry): FileFault {
  const rule = clues?.numbered
    ? 'A number is a position only when every answer in the file is one, all from 0 or all from 1.'
    : "A number is never a position here: write 'ABCD'[position].";
  return new FileFault(
    `${where}: the answer is not one of the options. Give a letter from A to ${LETTERS[choices.length - 1]}, or the option's exact text.${/^\d+$/.test(answer) ? ` ${rule}` : ''}`,
  );
}

/** Decides how `entries` write their answers, and returns what gives an entry its letter. Never guesses. */
function chooseReader(entries: Entry[]): (entry: Entry) => Entry {
  const open = entries.filter(({ clues }) => clues && clues.position === undefined);
  const read = open.length > 0 && open.every(isPosition) ? numberReader(open) : letterOrTextReader(open);
  return (entry) => {
    if (!entry.clues) return entry;
    const answer = LETTERS.slice(0, entry.choices.length)[entry.clues.position ?? read(entry)];
    if (!answer) throw noOption(entry);
    return { ...entry, answer };
  };
}

/** Turns each answer into its option's letter. `unanswered` says where the rows are that lack the right option. */
export function resolveAnswers(
  entries: Entry[],
  kind: TaskKind,
): { answered: Entry[]; unanswered: string[] } {
  try {
    return { answered: entries.map(chooseReader(entries)), unanswered: [] };
  } catch (error) {
    const full = entries.filter(({ choices }) => choices.length >= 4);
    if (kind !== 'gpqa' || full.length === 0) throw error;
    // Among rows of four options, a shorter one whose answer fits nothing has lost an option.
    const read = chooseReader(full);
    const unanswered: string[] = [];
    const answered = entries.flatMap((entry) => {
      try {
        return [read(entry)];
      } catch (fault) {
        if (entry.choices.length >= 4) throw fault;
        unanswered.push(entry.where);
        return [];
      }
    });
    return { answered, unanswered };
  }
}
