import { existsSync, readFileSync, statSync } from 'node:fs';
import { stringify } from 'csv-stringify/sync';
import { totalCost } from '../core/case-result.ts';
import { toCell } from '../results/cells.ts';
import { orderForLabelling, readRunToLabel, readShownCases, type ShownCase } from '../results/labelling.ts';
import { readNamedRuns } from '../results/names.ts';
import { redactResult } from '../results/redact.ts';
import { SetupError } from '../util/errors.ts';
import { writeAtomically } from '../util/files.ts';
import { pluralize } from '../util/text.ts';

type Line = Record<string, string | number | null | undefined>;

function startLine({ row, input = row.question, output }: ShownCase): Line {
  return { id: row.id, repeat: row.repeat, input, expected: row.expected, output };
}

/** It shows no verdict, which a labeller would lean on. */
async function listSample(path: string, size: number, redact: boolean): Promise<Line[]> {
  if (size === 0) throw new SetupError('--sample must be at least 1.');
  if (redact)
    throw new SetupError('A sample is for reading, and redact leaves out its text. Add --no-redact.');
  const sample = orderForLabelling((await readRunToLabel(path)).cases).slice(0, size);
  if (sample.length === 0) throw new SetupError(`${path} has no answer to label.`);
  return sample.map((item) => ({ ...startLine(item), label: '' }));
}

async function listAll(path: string, redact: boolean): Promise<Line[]> {
  const runs = await readNamedRuns([path]);
  const lines: Line[] = [];
  for (const run of runs) {
    const scorers = [...new Set(run.rows.flatMap(({ scores }) => Object.keys(scores)))];
    for (const item of await readShownCases(redact ? { ...run, rows: run.rows.map(redactResult) } : run)) {
      const { status, scores, domain, groups, error } = item.row;
      lines.push({
        ...startLine(item),
        ...(runs.length > 1 && { run: run.name }),
        status,
        ...Object.fromEntries(scorers.map((name) => [`scores.${name}`, scores[name]])),
        cost_usd: totalCost([item.row]),
        domain,
        // Of a question's `meta`, a run stores only the keys of its `by` option.
        meta: groups && JSON.stringify(groups),
        error,
      });
    }
  }
  return lines;
}

/** The byte order mark tells Excel that the file is UTF-8. Quotes keep any other separator from splitting a cell. */
function toCsv(lines: Line[]): Buffer {
  const columns = [...new Set(lines.flatMap(Object.keys))];
  const records = [columns, ...lines.map((line) => columns.map((name) => line[name]))];
  const pieces = records.map((record, index) =>
    stringify([record], {
      bom: index === 0,
      record_delimiter: 'windows',
      quoted_match: /[\n\t;|]/,
      cast: { string: toCell },
    }),
  );
  return Buffer.concat(pieces.map((piece) => Buffer.from(piece)));
}

/** Writes a run's cases as CSV, or a sample of them to label. */
export async function exportCases(
  path: string,
  { out, sample, redact = false }: { out: string; sample?: number; redact?: boolean },
): Promise<number> {
  if (!/\.csv$/i.test(out) || (existsSync(out) && !statSync(out).isFile()))
    throw new SetupError(`--out must name a file that ends in .csv, and ${out} does not.`);
  const lines = await (sample === undefined ? listAll(path, redact) : listSample(path, sample, redact));
  const csv = toCsv(lines);
  // Labels may be in any column of any file, so none is ever changed.
  if (existsSync(out) && !readFileSync(out).equals(csv))
    throw new SetupError(`${out} exists, and may hold labels. Give another name, or delete it.`);
  writeAtomically(out, [csv]);

  const holdsText = lines.some(({ input }) => input);
  console.log(
    `Wrote ${out}: ${pluralize(lines.length, 'case')}, ${holdsText ? 'with' : 'without'} their text.`,
  );
  if (sample !== undefined)
    console.log('Write pass or fail under label, save it as CSV UTF-8, and give it to proctor calibrate.');
  return 0;
}
