import { statSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { buildReport } from '../../reporters/html/data.ts';
import { renderPage } from '../../reporters/html/page.ts';
import { readNamedRuns } from '../results/names.ts';
import { withOurIds } from '../results/read.ts';
import { SetupError } from '../util/errors.ts';
import { writeAtomically } from '../util/files.ts';
import { pluralize } from '../util/text.ts';

/** Writes one HTML file. By default it goes beside the first run's files, where git already ignores question text. */
export async function report(
  paths: string[],
  { out, redact = false }: { out?: string; redact?: boolean },
): Promise<number> {
  if (out && /\.jsonl?$/i.test(out)) {
    throw new SetupError(
      `--out names the report, and ${out} looks like a result file. Give a name that ends in .html.`,
    );
  }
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
