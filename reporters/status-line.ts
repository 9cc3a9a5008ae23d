import type { StatusLine } from '../src/core/chat.ts';
import { printable } from '../src/util/text.ts';

const CLEAR = '\r\x1b[2K';
const REDRAW_MS = 80;
const LOG_MS = 10_000;

/**
 * Writes to stderr, since stdout may carry a JSON report. `columns` is the terminal's width; without one,
 * progress is an occasional line for a log.
 */
export function createStatusLine({
  columns,
  quiet,
}: {
  columns: number | undefined;
  quiet: boolean;
}): StatusLine {
  let drawn = columns ? 0 : Date.now();
  return {
    notify(message) {
      process.stderr.write(`${columns ? CLEAR : ''}${printable(message)}\n`);
    },
    progress(text) {
      if (quiet || (text && Date.now() - drawn < (columns ? REDRAW_MS : LOG_MS))) return;
      if (text) drawn = Date.now();
      if (columns) process.stderr.write(CLEAR + text.slice(0, columns - 1));
      else if (text) process.stderr.write(`${text}\n`);
    },
  };
}

export function getTerminalColumns(): number | undefined {
  return process.stderr.isTTY ? process.stderr.columns || 80 : undefined;
}
