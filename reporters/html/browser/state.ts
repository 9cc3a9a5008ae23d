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
  history[replace ? 'replaceState' : 'pushState'](null, '', `#${state}`);
  redraw();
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
