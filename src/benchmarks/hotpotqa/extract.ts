import type { Extraction } from '../../core/task.ts';

// Any "answer" before a space counts, so "this answer helps" reads as "helps". The fault is kept on purpose.
const REFERENCE_LABEL = /(?<![\p{L}\p{N}_])answer[:\s]+([^\n]+)/giu;

// The patterns below read lines whose spaces are single and whose emphasis is gone, which keeps them linear.
const OPENING = String.raw`(?:^(?:[#>•-]{1,6} ?|\d{1,2}[.)] )?|(?<=[.!?,;。]["”)]? ?))`;
const LEAD_IN = "(?:(?:so|thus|therefore|hence|here is|here['’]s|the|my|our|final|short|correct) ){0,4}";
const SEPARATOR = '(?:(?: is)? ?[:：]| [-–—](?= |$))';
/** It opens a line or a clause, so "a tempting answer: X" and a title with the word in it are no labels. */
const LABEL = new RegExp(`${OPENING}${LEAD_IN}answer${SEPARATOR}`, 'i');
const HEADING = /^(?:#{1,6} ?)?(?:final )?answer$/i;
/** As in "Final answer: Answer: X". It heeds case to spare a title such as "The Answer Is Yes". */
const SECOND_LABEL = /^(?:(?:Final )?[Aa]nswer:|[Tt]he (?:final )?answer is\b:?)/;
const ANSWER_IS =
  /(?<!\b(?:[Ii]f|[Ww]hether|[Ww]hat|[Uu]nless) )\b(?:[Tt]he|[Mm]y|[Oo]ur) (?:(?:final|short|correct) )?answer (?:to (?:the|this|your) question )?is\b:?/;
/** A full stop alone does not show that a sentence is over: "St. Louis". */
const NEXT_SENTENCE = /\. (?:I|It|This|That|They|He|She|Both|Let|Hope) /;
const PLACEHOLDER =
  /[<[{]\/?(?:(?:insert|your|the|final|short|form|answer|goes|here)[ _-]?){1,6}[>\]}]|^short-form$/gi;
const NOTHING = /^[ .…?:=–—-]*$/;
const ALPHANUMERIC = /[\p{L}\p{N}]/u;
const APOSTROPHE = /(?<=\p{L})['’](?=\p{L})/gu;
const WRAPPERS = ['""', "''", '“”', '‘’', '«»', '[]', '()', '<>', '{}'];
const MAX_WRAPPERS = 4;
const SHORT_WORDS = 12;
const SHORT_CHARACTERS = 120;

function readAsReference(reply: string): string | null {
  let capture: string | undefined;
  for (const match of reply.matchAll(REFERENCE_LABEL)) capture = match[1];
  if (capture === undefined) return reply.trim().split('\n').at(-1)?.trim() || null;
  // The lookbehinds try each run once, not from each of its characters.
  return capture.replace(/^[*\s]+|(?<![*\s])[*\s]+$/g, '').replace(/(?<![.,])[.,]+$/, '');
}

/** Marks inside a word are part of it: "M*A*S*H". */
function withoutEmphasis(text: string): string {
  return text.replace(/[*_`]+/g, (marks: string, index: number) => {
    const neighbours = [text.charAt(index - 1), text.charAt(index + marks.length)];
    return neighbours.every((character) => ALPHANUMERIC.test(character)) ? marks : '';
  });
}

function splitLines(reply: string): string[] {
  return withoutEmphasis(reply)
    .replace(/\bTERMINATE\b/g, '')
    .split(/[\n\r]+/)
    .map((line) => line.replace(/\s+/g, ' ').trim())
    .filter((line) => !NOTHING.test(line));
}

/** One pair has to enclose it all, which it does not in `"Help" and "Rain"`. */
function isWrapped(text: string): boolean {
  const closer = text.slice(-1);
  if (text.length < 2 || !WRAPPERS.includes(text.charAt(0) + closer)) return false;
  return !text.slice(1, -1).replace(APOSTROPHE, '').includes(closer);
}

function withoutFullStop(text: string): string {
  return text.replace(/(?<![ .,。])[ .,。]+$/, '').trim();
}

/** The bare answer in what follows a label, or null if there is none. */
function tidy(text: string): string | null {
  const stated = text.trim().replace(SECOND_LABEL, '').trim();
  let answer = withoutFullStop(stated.replace(/^[>•-] /, '').replace(PLACEHOLDER, ''));
  for (let removed = 0; removed < MAX_WRAPPERS && isWrapped(answer); removed++)
    answer = withoutFullStop(answer.slice(1, -1));
  return NOTHING.test(answer) ? null : answer;
}

function isShort(line: string): boolean {
  return line.length <= SHORT_CHARACTERS && line.split(' ').length <= SHORT_WORDS;
}

/** What follows each label in a line. */
function splitAtLabels(line: string): string[] {
  return HEADING.test(line) ? [''] : line.split(LABEL).slice(1);
}

/** A whole line as the answer. One that leads into something else is not. */
function readBareLine(line: string): string | null {
  return line.endsWith(':') || splitAtLabels(line).length > 0 ? null : tidy(line);
}

function readLabelled(lines: string[]): string | null {
  for (let index = lines.length - 1; index >= 0; index--) {
    const stated = splitAtLabels(lines[index] ?? '');
    const next = lines[index + 1];
    // A label may also head several paragraphs of reasoning, of which the first is no answer.
    if (stated.at(-1) === '' && next && (isShort(next) || index + 2 === lines.length)) {
      const answer = readBareLine(next);
      if (answer) return answer;
    }
    for (const text of stated.reverse()) {
      const answer = tidy(text);
      if (answer) return answer;
    }
  }
  return null;
}

function readSentence(line: string): string | null {
  const stated = line.split(ANSWER_IS).slice(1).at(-1);
  return stated ? tidy(stated.split(NEXT_SENTENCE, 1)[0] ?? '') : null;
}

/**
 * The answer in a reply that has no thinking left in it. `standard` reads the last answer line, or else a closing
 * "The answer is X". `lenient` goes on to that sentence on any line, and then to a short last line.
 */
export function extractShortAnswer(reply: string, mode: Extraction): string | null {
  if (mode === 'reference') return readAsReference(reply);
  const lines = splitLines(reply);
  const last = lines.at(-1) ?? '';
  const stated = readLabelled(lines) ?? readSentence(last);
  if (stated || mode === 'standard') return stated;
  const earlier = lines.findLast((line) => readSentence(line) !== null);
  if (earlier) return readSentence(earlier);
  return isShort(last) && !ANSWER_IS.test(last) ? readBareLine(last) : null;
}
