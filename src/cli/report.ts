import { existsSync, readFileSync, statSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { buildReport } from '../../reporters/html/data.ts';
import { renderPage, TITLE } from '../../reporters/html/page.ts';
import { readNamedRuns } from '../results/names.ts';
import { withOurIds } from '../results/read.ts';
import { SetupError } from '../util/errors.ts';
import { writeAtomically } from '../util/files.ts';
import { pluralize } from '../util/text.ts';

/** Refuses a place where the page would be mistaken for something else, or would replace anything but a report. */
function checkOut(out: string): void {
  const found = existsSync(out) ? statSync(out) : undefined;
  if (found?.isDirectory() || /[/\\]$/.test(out))
    throw new SetupError(`--out names a folder. Name a file, such as ${join(out, 'report.html')}.`);
  if (!/\.html?$/i.test(out))
    throw new SetupError(`The report is an HTML page, so --out needs a name that ends in .html, not ${out}.`);
  if (found?.size && !readFileSync(out).includes(TITLE))
    throw new SetupError(`${out} exists and is not a report. Give --out another name, or delete that file.`);
}

/** Writes one HTML file. By default it goes beside the first run's files, where git already ignores question text. */
export async function report(
  paths: string[],
  { out, redact = false }: { out?: string; redact?: boolean },
): Promise<number> {
  if (out !== undefined) checkOut(out);
  const runs = (await readNamedRuns(paths)).map(withOurIds);
  const [first = '.'] = paths;
  const file = out ?? join(statSync(first).isDirectory() ? first : dirname(first), 'report.html');
  const data = await buildReport(runs, redact);
  writeAtomically(file, renderPage(data));

  console.log(
    `Wrote ${file}: ${pluralize(runs.length, 'run')}, ${pluralize(data.questions.length, 'question')}.`,
  );
  if (data.shortened)
    console.log('Long transcripts are shortened to keep the page small. proctor show prints one whole.');
  if (data.holdsText) console.log('It holds question and reply text. Add --redact for a copy to publish.');
  return 0;
}
