import { join } from 'node:path';
import type { CaseResult, Trace } from '../core/case-result.ts';
import { type Extent, writeAtomically, writeJson } from '../util/files.ts';
import { openSpool } from '../util/spool.ts';
import { excerpt } from '../util/text.ts';
import { encodePrediction } from './codec.ts';
import { isRejected } from './gate.ts';
import { FILES } from './store/layout.ts';
import type { Summary } from './summary.ts';

/** Takes a run's cases in any order, and keeps their text on disk until the files can be written in dataset order. */
export interface ResultWriter {
  /** `position` is the question's place in the selection. Returns the bytes that the row and the trace take. */
  add(
    part: string,
    position: number,
    result: CaseResult,
    trace: Trace | undefined,
  ): { row: number; trace: number };
  /** In dataset order, and without their text. */
  listResults(part: string): CaseResult[];
  /** The summary comes last, so a folder that has one has the rest. */
  write(paths: { folder: string; predictions?: string }, summary: Summary): void;
  close(): void;
}

interface SpooledCase {
  part: string;
  position: number;
  result: CaseResult;
  row: Extent;
  trace: Extent | undefined;
}

function withoutText(result: CaseResult): CaseResult {
  const { communication_parse_rate } = result.extras;
  const { choices, expected, answer } = result;
  const brief = {
    expected: excerpt(expected),
    answer: answer && excerpt(answer),
    choices: choices.map(() => ''),
  };
  return {
    ...result,
    ...brief,
    question: '',
    reply: '',
    meta: undefined,
    extras: { communication_parse_rate },
  };
}

export function openResultWriter(runFolder: string): ResultWriter {
  const spool = openSpool(join(runFolder, '.spool'));
  const cases: SpooledCase[] = [];
  const append = (value: object): Extent => spool.append(`${JSON.stringify(value)}\n`);

  function listCases(part: string): SpooledCase[] {
    const own = cases.filter((item) => item.part === part);
    return own.sort((a, b) => a.position - b.position || a.result.repeat - b.result.repeat);
  }

  function* readBack(
    extents: Extent[],
    marks: { partial?: true; rejected?: true } = {},
  ): Iterable<string | Buffer> {
    for (const extent of extents) {
      const line = spool.read(extent);
      const marked = marks.partial || marks.rejected;
      yield marked ? `${JSON.stringify({ ...JSON.parse(line.toString()), ...marks })}\n` : line;
    }
  }

  return {
    add(part, position, result, trace) {
      const extents = { row: append(encodePrediction(result)), trace: trace && append(trace) };
      cases.push({ part, position, result: withoutText(result), ...extents });
      return { row: extents.row.length, trace: extents.trace?.length ?? 0 };
    },
    listResults: (part) => listCases(part).map(({ result }) => result),
    write({ folder, predictions }, summary) {
      const own = listCases(summary.name);
      const [rows, traces] = [own.map(({ row }) => row), own.flatMap(({ trace }) => trace ?? [])];
      // A predictions file may be read without its summary, so its rows say what makes it a bad baseline.
      const partial = summary.partial || summary.shard !== null || undefined;
      const rejected = (predictions !== undefined && isRejected(summary)) || undefined;
      writeAtomically(predictions ?? join(folder, FILES.predictions), readBack(rows, { partial, rejected }));
      if (traces.length > 0 || own.length === 0)
        writeAtomically(join(folder, FILES.traces), readBack(traces));
      writeJson(join(folder, FILES.summary), summary);
    },
    close: spool.close,
  };
}
