import { isObject } from '../../util/values.ts';
import {
  type Columns,
  cellAt,
  EXPECTED_NAMES,
  holdsSomething,
  INPUT_NAMES,
  listColumns,
  missingColumns,
  PASSAGE_NAMES,
  plainCells,
  planPassage,
  writeCell,
} from './columns.ts';
import { checkLength, type Entry, type ReadOptions, readDomain, readId } from './entry.ts';
import { withAcceptedAnswers } from './expected.ts';
import { planMeta } from './meta.ts';
import { FileFault, isBlank, plainName, type Row } from './rows.ts';

/** promptfoo's `grade: ...`, `similar(0.8): ...`, `file://...`, `is-json` and their kin. Any other cell is plain text. */
const ASSERTION = /^(?:(?!https?:)[a-z][a-z\d-]+(?:\([\d.]+\))?:|(?:not-)?(?:is|contains)-[a-z-]+$)/;

function toText(value: unknown, what: string, where: string): string {
  let text: string | undefined;
  try {
    text = typeof value === 'string' ? value : JSON.stringify(value);
  } catch {
    // A BigInt or a cycle, which is refused below.
  }
  if (text === undefined || Number.isNaN(value))
    throw new FileFault(`${where}: ${what} must be text or JSON.`);
  return checkLength(text, what, where);
}

/** The fields of a question without options. */
export function freeTextFields(
  input: unknown,
  expected: unknown,
  where: string,
): Pick<Entry, 'text' | 'choices' | 'answer' | 'given'> {
  return {
    text: toText(input, 'the input', where),
    choices: [],
    answer: toText(expected ?? '', 'the expected answer', where),
    given: { input, expected },
  };
}

/** The chat messages of an openai/evals sample as one text. Speakers are named only if there is a dialogue. */
function joinMessages(input: unknown): unknown {
  const isMessage = (item: unknown): boolean =>
    isObject(item) && 'role' in item && typeof item.content === 'string';
  if (!Array.isArray(input) || !input.every(isMessage)) return input;
  const isDialogue = input.some(({ role, name }) => role === 'assistant' || name);
  return input
    .map(({ role, name, content }) => (isDialogue ? `${name ?? role}: ${content}` : content))
    .join('\n\n');
}

/** The refusal of a passage that an agent may be meant to read, or to find. `parts` has the column of each key. */
function unclearPassage(
  where: string,
  passage: string,
  parts: Record<string, string | undefined>,
): FileFault {
  const { input = '', ...others } = parts;
  const rest = Object.entries(others)
    .flatMap(([key, name]) => (name ? `, ${key}: ${writeCell(name)}` : []))
    .join('');
  const [question, text] = [input, passage].map(writeCell);
  return new FileFault(
    `${where}: the column "${passage}" could be part of the question, or what the agent should find for itself. To keep it for the scorers, give map: (row) => ({ input: ${question}${rest}, meta: { ${plainName(passage)}: ${text} } }). To ask it, give map: (row) => ({ input: [${text}, ${question}].filter(Boolean).join('\\n\\n')${rest} }).`,
  );
}

/** Returns what reads the rows of a file that has no options. */
export function planFreeText(columns: Columns, reading: ReadOptions): (row: Row) => Entry {
  // `problem` and `ideal` count only where no column has one of the usual names.
  const input = columns.find(...INPUT_NAMES) ?? columns.find('problem');
  const expected = columns.find(...EXPECTED_NAMES) ?? columns.find('ideal');
  if (input === undefined) throw missingColumns(columns, ['input'], 'any');
  const [id, domain] = [columns.find('id'), columns.find('domain', 'subject', 'category')];
  const withPassage = planPassage(columns, 'any');
  const metaOf = planMeta(columns, [input, expected, id, domain]);
  const nameOf = (index: number | undefined): string | undefined => columns.names[index ?? -1];
  const isEvalsSample = plainName(nameOf(expected) ?? '') === 'ideal';
  const unclear = reading.forAgent ? columns.findEach(...PASSAGE_NAMES) : [];
  const assertions = columns.names.flatMap((name, index) => (/^__expected\d*$/.test(name) ? [index] : []));
  const doubt =
    expected === undefined
      ? `no column "expected", so the scorers get no expected answer. ${listColumns(columns.names)} If one of them holds it, rename it or give a map.`
      : undefined;

  return (row) => {
    const { where } = row;
    const assertion = assertions.find((index) => ASSERTION.test(String(cellAt(row, index))));
    if (assertion !== undefined) {
      throw new FileFault(
        `${where}: the column "${nameOf(assertion)}" holds a promptfoo assertion, not an answer. Put the answer alone under "expected", and the check in a scorer, such as includes() or judge({ rubric }).`,
      );
    }
    const passage = nameOf(unclear.find((index) => holdsSomething(cellAt(row, index))));
    if (passage) {
      const parts = {
        input: nameOf(input),
        expected: nameOf(expected),
        id: nameOf(id),
        domain: nameOf(domain),
      };
      throw unclearPassage(where, passage, parts);
    }
    const question = isEvalsSample ? joinMessages(cellAt(row, input)) : cellAt(row, input);
    const answer = isBlank(cellAt(row, expected)) ? undefined : cellAt(row, expected);
    if (isBlank(question)) throw new FileFault(`${where}: the input is empty.`);
    const alone = toText(question, 'the input', where);
    const asked = withPassage(row, alone);
    const fields = freeTextFields(asked === alone ? question : asked, answer, where);
    const plain = plainCells(row, columns);
    // Numbers inside a list or an object are data, not text. Ids and hashes stay those of the text as it is spelled.
    const toData = (value: unknown, index = -1): unknown => (value instanceof Object ? plain[index] : value);
    const entry: Entry = {
      where,
      ownId: readId(cellAt(row, id), where),
      domain: readDomain(cellAt(row, domain), where, 'the domain'),
      ...fields,
      given: { input: toData(fields.given?.input, input), expected: toData(answer, expected) },
      ...metaOf(row),
      doubt,
    };
    if (reading.keepsExpectedWhole) return entry;
    const read = withAcceptedAnswers(entry, columns.format, [answer, plain[expected ?? -1]]);
    if (read === entry) return entry;
    return {
      ...read,
      meta: { [nameOf(expected) ?? '']: answer, ...entry.meta },
      openMeta: entry.openMeta ?? {},
    };
  };
}
