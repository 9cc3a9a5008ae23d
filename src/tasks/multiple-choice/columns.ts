/** One record of a file, whatever its format. */
export interface FileRecord {
  /** `line 7`, or `item 7` of a JSON array. */
  where: string;
  cells: Map<Column, unknown>;
  /** A table's question, with its line ends as the file has them. */
  writtenQuestion?: string;
}

/** A fault in a file. Whoever opened the file adds its name. It never quotes a question, an option or an answer. */
export class FileFault extends Error {}

const optionNames = (letter: string): string[] => [
  letter,
  `option${letter}`,
  `choice${letter}`,
  `answer${letter}`,
];

/** The headers that each column goes by. */
const NAMES = {
  id: ['id'],
  questionId: ['questionid'],
  question: ['question'],
  choices: ['choices', 'options'],
  answer: ['answer'],
  correct: ['correctanswer'],
  A: optionNames('a'),
  B: optionNames('b'),
  C: optionNames('c'),
  D: optionNames('d'),
  E: optionNames('e'),
  incorrect1: ['incorrectanswer1'],
  incorrect2: ['incorrectanswer2'],
  incorrect3: ['incorrectanswer3'],
  incorrect4: ['incorrectanswer4'],
  subject: ['subject'],
  domain: ['domain'],
  highLevelDomain: ['highleveldomain'],
  category: ['category'],
  canary: ['canarystring'],
};

export type Column = keyof typeof NAMES;

const COLUMNS = new Map(
  Object.entries(NAMES).flatMap(([column, names]) => names.map((name) => [name, column as Column])),
);

/** Ignores case, spaces, hyphens and underscores. Undefined for a column that is of no use here. */
export function matchColumn(header: string): Column | undefined {
  return COLUMNS.get(header.toLowerCase().replace(/[\s_-]+/g, ''));
}

/** Refuses a column that is there twice, since either could be meant. */
export function matchColumns(headers: string[], where: string): (Column | undefined)[] {
  const seen = new Set<Column>();
  return headers.map((header) => {
    const column = matchColumn(header);
    if (column && seen.has(column)) {
      throw new FileFault(`${where}: the column "${header.trim()}" is there twice. Remove or rename one.`);
    }
    if (column) seen.add(column);
    return column;
  });
}

export function zipCells(columns: (Column | undefined)[], values: unknown[]): FileRecord['cells'] {
  return new Map(columns.flatMap((column, index) => (column ? [[column, values[index]]] : [])));
}

export type Layout = 'correct-first' | 'choices' | 'lettered';

/** How a row gives its options. Refuses columns that fit no layout, naming those that are missing. */
export function detectLayout(has: (column: Column) => boolean, where: string): Layout {
  const any = (...columns: Column[]): boolean => columns.some(has);
  const layout = any('incorrect1', 'incorrect2', 'incorrect3')
    ? 'correct-first'
    : !has('choices') && any('A', 'B', 'C', 'D')
      ? 'lettered'
      : 'choices';
  const answer = any('answer', 'correct');
  const needed = {
    'correct-first': {
      'Correct Answer': answer,
      'Incorrect Answer 1': has('incorrect1'),
      'Incorrect Answer 2': has('incorrect2'),
      'Incorrect Answer 3': has('incorrect3'),
    },
    lettered: { A: has('A'), B: has('B'), C: has('C'), D: has('D'), answer },
    choices: { choices: has('choices'), answer },
  }[layout];
  const missing = Object.entries({ question: has('question'), ...needed }).filter(([, found]) => !found);
  if (missing.length === 0) return layout;
  throw new FileFault(
    `${where}: no column ${missing.map(([name]) => `"${name}"`).join(', ')}. Use question, choices, answer; or question, A, B, C, D, answer; or GPQA's columns.`,
  );
}
