import type { Question } from '../core/task.ts';

/** This many words in a row are a quotation, not a turn of phrase. */
const QUOTATION_WORDS = 10;

function splitWords(text: string): string[] {
  return text.toLowerCase().match(/[\p{L}\p{N}]+/gu) ?? [];
}

/** Returns the ids of the questions that a text quotes: ten words in a row, or all of a shorter question. */
export function createQuoteFinder(questions: Question[]): (text: string) => string[] {
  const owners = new Map<string, string>();
  const lengths = new Set<number>();
  const listPhrases = (words: string[], length: number): string[] =>
    words.slice(length - 1).map((_, start) => words.slice(start, start + length).join(' '));
  for (const { id, text, choices, user } of questions) {
    const others = [...choices, ...(user?.followUps ?? []), user?.goal ?? ''];
    const long = others.map(splitWords).filter(({ length }) => length >= QUOTATION_WORDS);
    for (const words of [splitWords(text), ...long].filter(({ length }) => length > 0)) {
      const length = Math.min(QUOTATION_WORDS, words.length);
      lengths.add(length);
      for (const phrase of listPhrases(words, length)) owners.set(phrase, id);
    }
  }
  return (text) => {
    const words = splitWords(text);
    return [
      ...new Set(
        [...lengths].flatMap((length) =>
          listPhrases(words, length).flatMap((phrase) => owners.get(phrase) ?? []),
        ),
      ),
    ];
  };
}
