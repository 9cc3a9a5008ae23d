import { FileFault } from './columns.ts';
import type { Entry } from './entry.ts';
import { LETTERS } from './letters.ts';

/** The position that an answer names, or -1. */
type Reading = (entry: Entry) => number;

const USE_LETTERS = "Write the file's answers as letters, A to D.";

const asText: Reading = ({ answer, choices }) => choices.indexOf(answer);

const asLetter: Reading = ({ answer }) =>
  /^\(?[a-d][).]?$/i.test(answer) ? LETTERS.indexOf(answer.replace(/\W/g, '').toUpperCase()) : -1;

const isPosition = ({ answer }: Entry): boolean => /^[0-4](\.0+)?$/.test(answer);

/** For a file whose answers are all from 0 to 4. A 0 shows that it counts from 0, and a 4 that it counts from 1. */
function numberReading(entries: Entry[]): Reading {
  const [zero, four] = [0, 4].map((end) => entries.find(({ answer }) => Number(answer) === end));
  const bases = [...(four ? [] : [0]), ...(zero ? [] : [1])];
  const texts = entries.filter((entry) => asText(entry) >= 0);

  if (texts.length > entries.length / 2) {
    const unclear = texts.find((entry) =>
      bases.some((base) => Number(entry.answer) - base !== asText(entry)),
    );
    if (!unclear) return asText;
    throw new FileFault(
      `${unclear.where}: the answer could be an option's text or its position. ${USE_LETTERS}`,
    );
  }
  if (zero && four) {
    throw new FileFault(
      `${zero.where} has the answer 0 and ${four.where} has 4, so one is no option. ${USE_LETTERS}`,
    );
  }
  if (!zero && !four) {
    throw new FileFault(
      `${entries[0]?.where}: the answers are numbers, and no 0 or 4 shows whether they count from 0 or from 1. ${USE_LETTERS}`,
    );
  }
  return ({ answer }) => Number(answer) - (zero ? 0 : 1);
}

/** An answer such as the blood group "A" is read the way the file's other answers are, if those all agree. */
function letterOrTextReading(entries: Entry[]): Reading {
  const usesLetters = entries.some((entry) => asLetter(entry) >= 0 && asText(entry) < 0);
  const usesTexts = entries.some((entry) => asText(entry) >= 0 && asLetter(entry) < 0);
  return (entry) => {
    const [letter, text] = [asLetter(entry), asText(entry)];
    if (letter < 0) return text;
    if (text < 0 || entry.choices[letter] === entry.answer) return letter;
    if (usesLetters !== usesTexts) return usesLetters ? letter : text;
    throw new FileFault(
      `${entry.where}: the answer is both a letter and another option's text. Write this one in brackets, such as (A), to mean the letter.`,
    );
  };
}

/** Decides how a file writes its answers, and returns what gives each entry's letter. Never guesses. */
export function chooseAnswerReader(entries: Entry[]): (entry: Entry) => string {
  const written = entries.filter(({ layout }) => layout !== 'correct-first');
  const numbered = written.length > 0 && written.every(isPosition);
  const read = numbered ? numberReading(written) : letterOrTextReading(written);
  return (entry) => {
    const letter = LETTERS[entry.layout === 'correct-first' ? 0 : read(entry)];
    if (letter) return letter;
    const hint = /^\d+$/.test(entry.answer)
      ? ' A number is a position only when every answer in the file is one, from 0 to 3 or from 1 to 4.'
      : '';
    throw new FileFault(
      `${entry.where}: the answer is not one of the options. Give a letter from A to D, or the option's exact text.${hint}`,
    );
  };
}
