import type { Rollout } from '../src/core/case-result.ts';
import type { StatusLine } from '../src/core/chat.ts';
import { formatPercent, pluralize } from '../src/util/text.ts';

const TICK_MS = 250;

/** `75` as `1m 15s`. */
export function formatDuration(seconds: number): string {
  const whole = Math.round(seconds);
  if (whole < 60) return `${seconds < 10 ? seconds.toFixed(1) : whole}s`;
  const minutes = Math.floor(whole / 60);
  return minutes < 60 ? `${minutes}m ${whole % 60}s` : `${Math.floor(minutes / 60)}h ${minutes % 60}m`;
}

/** Keeps one line up to date: rows done, running accuracy, tokens and time left. */
export function createProgressMeter(
  total: number,
  status: StatusLine,
): { add(rollout: Rollout): void; stop(): void } {
  const seen = { done: 0, correct: 0, errors: 0, tokens: 0, paid: 0 };
  let start = 0;
  let drawn = -1;

  function draw(): void {
    const { done, correct, errors, tokens, paid } = seen;
    // Until a row arrives there is no news, and the line may belong to a download.
    if (done === drawn) return;
    drawn = done;
    const elapsed = (performance.now() - start) / 1000;
    const parts = [
      `${done}/${total}`,
      // An outage must not look like falling accuracy.
      done > errors && `accuracy ${formatPercent(correct / (done - errors))}`,
      errors > 0 && pluralize(errors, 'error'),
      pluralize(tokens, 'token'),
      // Rows read back from disk take no time, and say nothing of the pace.
      paid > 0 && `about ${formatDuration((elapsed / paid) * (total - done))} left`,
    ];
    status.progress(parts.filter(Boolean).join(' · '));
  }

  draw();
  const ticker = setInterval(draw, TICK_MS).unref();
  return {
    add({ prediction, tally }) {
      seen.done++;
      seen.correct += Number(prediction.correct);
      seen.errors += Number(prediction.status === 'error');
      seen.tokens += prediction.total_tokens;
      if (prediction.n_llm_calls > tally.resumed + tally.cached) {
        // The pace is taken from the first request on, so that a download does not count.
        if (seen.paid++ === 0) start = performance.now() - prediction.latency_s * 1000;
      }
    },
    stop() {
      clearInterval(ticker);
      status.progress('');
    },
  };
}
