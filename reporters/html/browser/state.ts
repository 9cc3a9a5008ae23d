// What the reader has chosen lives after the # of the URL, so that links, reload and Back work.

export type StateKey =
  'search' | 'domain' | 'outcome' | 'against' | 'run' | 'open' | 'answer' | 'beside' | 'source';

const views: (() => void)[] = [];

export function readState(key: StateKey): string {
  return new URLSearchParams(location.hash.slice(1)).get(key) ?? '';
}

function redraw(): void {
  for (const draw of views) draw();
}

/** An empty value removes its key. `replace` adds no step for Back, as suits each letter of a search. */
export function setState(changes: Partial<Record<StateKey, string>>, { replace = false } = {}): void {
  const state = new URLSearchParams(location.hash.slice(1));
  for (const [key, value] of Object.entries(changes)) {
    if (value) state.set(key, value);
    else state.delete(key);
  }
  if (replace) history.replaceState(history.state, '', `#${state}`);
  else history.pushState({ isOwnStep: true }, '', `#${state}`);
  redraw();
}

/** Makes these changes in place of the last step, so that Back does not return to it. */
export function undoStep(changes: Partial<Record<StateKey, string>>): void {
  setState(changes, { replace: true });
  // A page that was opened by a link has no step of ours before it.
  if (history.state?.isOwnStep) history.back();
}

/** Calls `draw` now, and whenever one of these keys has changed. */
export function watchState(keys: StateKey[], draw: () => void): void {
  let drawn: string | undefined;
  function view(): void {
    const now = JSON.stringify(keys.map(readState));
    if (now !== drawn) draw();
    drawn = now;
  }
  views.push(view);
  view();
}

addEventListener('hashchange', redraw);
