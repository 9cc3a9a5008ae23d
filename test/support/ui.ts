import { once } from 'node:events';
import { createServer } from 'node:net';
import { expect, vi } from 'vitest';
import { openPage } from './browser.ts';

const PATIENCE = { timeout: 60_000 };

async function freePort() {
  const probe = createServer().listen(0, '127.0.0.1');
  await once(probe, 'listening');
  const { port } = probe.address();
  await once(probe.close(), 'close');
  return port;
}

/** Starts Vitest's UI in a project, and opens it in Chromium. `early`: the page opens before the first run ends. */
export async function openUi(run, { args = [], env = {}, early, page: options } = {}) {
  const address = ['--api.host=127.0.0.1', `--api.port=${await freePort()}`];
  const vitest = run.startVitest(['watch', '--ui', '--no-open', ...address, 'evals/gpqa', ...args], env);
  const countRuns = () => vitest.output.split('for file changes').length - 1;
  const page = await openPage(options);
  await expect.poll(() => vitest.output, PATIENCE).toMatch(early ? /__vitest__/ : /for file changes/);
  await page.goto(vitest.output.match(/http:\S+__vitest__\S*/)[0]);
  const row = (text) => page.getByTestId('explorer-item').filter({ hasText: text, visible: true }).first();

  async function rerunBy(click) {
    const before = countRuns();
    await click();
    await expect.poll(countRuns, PATIENCE).toBe(before + 1);
  }

  return {
    vitest,
    page,
    /** Waits until the list of tests has a row with this text. */
    shows: (text) => row(text).waitFor(),
    /** From the top down. The list keeps the rows that it no longer needs, but moves them off the page. */
    listRows: () =>
      page.getByTestId('explorer-item').evaluateAll((rows) =>
        rows
          .map((row) => [row.getBoundingClientRect().top, row.textContent])
          .filter(([top]) => top > 0)
          .sort(([a], [b]) => a - b)
          .map(([, text]) => text),
      ),
    /** The text of a row's details, once they hold `awaited`. */
    async read(name, awaited) {
      const details = page.getByTestId('file-detail');
      // A click that lands while the list is still being drawn is lost.
      async function open() {
        await row(name).click();
        return (await details.count()) > 0 ? details.innerText() : '';
      }
      await expect.poll(open, { ...PATIENCE, interval: 500 }).toMatch(awaited);
      return details.innerText();
    },
    rerunAll: () => rerunBy(() => page.getByTestId('btn-run-all').click()),
    rerun: (name) =>
      // The button shows only under the pointer, and the list may move meanwhile.
      rerunBy(() =>
        vi.waitFor(async () => {
          await row(name).hover({ timeout: 2000 });
          await row(name).getByTestId('btn-run-test').click({ timeout: 2000 });
        }, PATIENCE),
      ),
  };
}
