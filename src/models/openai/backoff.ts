const FIRST_WAIT_MS = 250;

/** The wait after the nth failure in a row: it doubles up to `longest`, less up to half at random. */
export function backOff(failures: number, longest: number): number {
  return Math.min(FIRST_WAIT_MS * 2 ** (failures - 1), longest) * (1 - Math.random() / 2);
}

/** Never sooner than the server asked, and spread a little so that the refused do not return as one. */
export function jitterRetryAfter(retryAfter: number): number {
  return retryAfter * (1 + Math.random() / 20) + 2;
}
