import { countRequests, totalUsage } from '../src/core/case-result.ts';
import { type StatusLine, sumCosts } from '../src/core/chat.ts';
import type { ProgressMeter } from '../src/engine/run.ts';
import { formatDollars } from '../src/results/format-numbers.ts';
import { formatPercent, pluralize, printable } from '../src/util/text.ts';

const TICK_MS = 250;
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

/** `75` as `1m 15s`. */
export function formatDuration(seconds: number): string {
  const whole = Math.round(seconds);
  if (whole < 60) return `${seconds < 10 ? seconds.toFixed(1) : whole}s`;
  const minutes = Math.floor(whole / 60);
  return minutes < 60 ? `${minutes}m ${whole % 60}s` : `${Math.floor(minutes / 60)}h ${minutes % 60}m`;
}

/** Keeps one line up to date: rows done, running accuracy, tokens, money and time left. */
export function createProgressMeter(total: number, status: StatusLine): ProgressMeter {
  const seen = { done: 0, correct: 0, errors: 0, tokens: 0, paid: 0 };
  /** Dollars. Null once a reply's cost is unknown. */
  let spent: number | null = 0;
  let start = 0;
  let drawn = -1;
  let ticker: NodeJS.Timeout | undefined;

  function draw(): void {
    const { done, correct, errors, tokens, paid } = seen;
    // The line is left alone until something changes, since a download may be using it.
    if (done === drawn) return;
    drawn = done;
    const elapsed = (performance.now() - start) / 1000;
    const parts = [
      `${done}/${total}`,
      // An outage must not look like falling accuracy.
      done > errors && `accuracy ${formatPercent(correct / (done - errors))}`,
      errors > 0 && pluralize(errors, 'error'),
      pluralize(tokens, 'token'),
      spent && `${formatDollars(spent)} paid`,
      // Rows read back from disk take no time, and say nothing of the pace.
      paid > 0 && `about ${formatDuration((elapsed / paid) * (total - done))} left`,
    ];
    status.progress(parts.filter(Boolean).join(' · '));
  }

  draw();
  return {
    add(result) {
      const { status, tally, seconds } = result;
      ticker ??= setInterval(draw, TICK_MS).unref();
      seen.done++;
      seen.correct += Number(status === 'correct');
      seen.errors += Number(status === 'error');
      seen.tokens += totalUsage([result]).total_tokens;
      spent = sumCosts([spent, tally?.paid]);
      // The pace is taken from the first request on, so that a download does not count.
      if (tally && countRequests(result) > tally.resumed + tally.cached && seen.paid++ === 0)
        start = performance.now() - seconds * 1000;
    },
    stop() {
      clearInterval(ticker);
      status.progress('');
    },
  };
}
