import { isObject } from '../../util/values.ts';
import { detectLayout, ID_NAMES, type Layout, SUBJECT_NAMES } from './choice-columns.ts';
import { parseOptionCell, readOptions } from './choice-options.ts';
import { type Columns, cellAt, firstFilled, listColumns, planPassage, suggestMap } from './columns.ts';
import { type AnswerClues, type Entry, readDomain, readId, readText, type TaskKind } from './entry.ts';
import { planMeta } from './meta.ts';
import { FileFault, type Row } from './rows.ts';

/** The question and the options as a row has them. Undefined when the options are in no known form. */
function findParts(
  row: Row,
  { form, question, options }: Layout,
): { stem: unknown; options: unknown[]; labels?: string[] } | undefined {
  let stem = cellAt(row, question);
  const cells = options.map((index) => cellAt(row, index));
  if (form !== 'list' && form !== 'nested') return { stem, options: cells };
  let [list] = cells;
  if (form === 'nested') {
    if (!isObject(stem) || !('choices' in stem)) return undefined;
    [stem, list] = [stem.stem, stem.choices];
  }
  const parsed = parseOptionCell(list);
  return parsed && { stem, ...parsed };
}

/**
 * How sure it is that an answer which is a number means a position. Beside options that are all strings, it surely does
 * in Parquet, and likely does in JSON, where a person may have left out the quotes.
 */
function ratePositions(
  columns: Columns,
  layout: Layout,
  answer: unknown,
  options: unknown[],
): AnswerClues['numbered'] {
  const typed = typeof answer === 'number' && options.every((option) => typeof (option ?? '') === 'string');
  if (typed && columns.format === 'parquet') return 'surely';
  return typed || layout.form === 'numbered' ? 'likely' : 'maybe';
}

/** Returns what reads the rows under these columns. That gives undefined when an option is missing. */
export function planMultipleChoice(columns: Columns, kind: TaskKind): (row: Row) => Entry | undefined {
  const layout = detectLayout(columns, kind);
  const correctFirst = layout.form === 'correct-first';
  const [ids, subjects] = [columns.findEach(...ID_NAMES), columns.findEach(...SUBJECT_NAMES)];
  const withPassage = planPassage(columns, kind);
  const metaOf = planMeta(columns, [
    layout.question,
    ...layout.options,
    layout.answers[0],
    ids[0],
    subjects[0],
  ]);
  // A column named `expected` never holds a position, as that field never does in code.
  const takesPositions = kind === 'gpqa' || !columns.has('expected');
  // In GPQA's layout a row needs four options, or as many as the header has. One with fewer has lost some.
  const usual = columns.format === 'json' ? 4 : Math.min(4, layout.options.length);
  const fewest = kind === 'gpqa' && correctFirst ? usual : 2;

  return (row) => {
    const { where } = row;
    const parts = findParts(row, layout);
    if (!parts) {
      throw new FileFault(
        `${where}: choices must be a list such as ["1 m", "2 m", "3 m"]. ${listColumns(columns.names)} Use columns A, B and so on, or ${suggestMap(columns.names, kind)}.`,
      );
    }
    const options = readOptions(parts.options, where, fewest);
    if (!options) return undefined;

    // A class label is read as its number and not its name, since the number is the option's position.
    const values = (columns.format === 'parquet' && row.plain) || row.values;
    const cell = firstFilled({ where, values }, layout.answers);
    // Some of AGIEval's files put each label in a list.
    const given = Array.isArray(cell) && cell.length === 1 ? cell[0] : cell;
    const answer = correctFirst ? 'A' : readText(given, 'the answer', where);
    const stem = readText(parts.stem, 'the question', where);
    if (!stem || !answer) {
      if (kind === 'gpqa' && options.choices.length < 4) return undefined;
      throw new FileFault(`${where}: the ${stem ? 'answer' : 'question'} is empty.`);
    }
    const position = correctFirst ? 0 : (parts.labels?.indexOf(answer) ?? -1);
    return {
      where,
      ownId: readId(firstFilled(row, ids), where),
      domain: readDomain(firstFilled(row, subjects), where),
      text: withPassage(row, stem),
      stem: (row.written?.[layout.question] ?? String(parts.stem)).trim(),
      choices: options.choices,
      answer,
      clues: {
        written: options.written,
        position: position < 0 ? undefined : position,
        correctFirst,
        numbered: takesPositions ? ratePositions(columns, layout, given, parts.options) : undefined,
        countsFromZero: layout.form === 'numbered',
      },
      ...metaOf(row),
    };
  };
}
