import {
  type Columns,
  cellAt,
  EXPECTED_NAMES,
  INPUT_NAMES,
  listColumns,
  missingColumns,
  planPassage,
} from './columns.ts';
import { checkLength, type Entry, readDomain, readId } from './entry.ts';
import { planMeta } from './meta.ts';
import { FileFault, isBlank, type Row } from './rows.ts';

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

/** Returns what reads the rows of a file that has no options. */
export function planFreeText(columns: Columns): (row: Row) => Entry {
  const [input, expected] = [columns.find(...INPUT_NAMES), columns.find(...EXPECTED_NAMES)];
  if (input === undefined) throw missingColumns(columns, ['input'], 'any');
  const [id, domain] = [columns.find('id'), columns.find('domain', 'subject', 'category')];
  const withPassage = planPassage(columns, 'any');
  const metaOf = planMeta(columns.names, [input, expected, id, domain]);
  const doubt =
    expected === undefined
      ? `no column "expected", so the scorers get no expected answer. ${listColumns(columns.names)} If one of them holds it, rename it or give a map.`
      : undefined;

  return (row) => {
    const { where } = row;
    const [question, answer] = [cellAt(row, input), cellAt(row, expected)];
    if (isBlank(question)) throw new FileFault(`${where}: the input is empty.`);
    const alone = toText(question, 'the input', where);
    const asked = withPassage(row, alone);
    return {
      where,
      ownId: readId(cellAt(row, id), where),
      domain: readDomain(cellAt(row, domain), where, 'the domain'),
      ...freeTextFields(asked === alone ? question : asked, isBlank(answer) ? undefined : answer, where),
      ...metaOf(row),
      doubt,
    };
  };
}
