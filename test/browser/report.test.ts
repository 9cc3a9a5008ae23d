import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { expect, it } from 'vitest';
import { report } from '../../src/cli/report.ts';
import { TOPOLOGY_KEYS } from '../../src/topologies/index.ts';
import { openPage } from '../support/browser.ts';
import { scratch, serve } from '../support/fixtures.ts';
import { madeUp, printed, referenceFile, statuses, summaryOf, writeRun } from '../support/results.ts';

/** Opens the report of these runs, noting every complaint of the page and every request after the first. */
async function open(runs, options = {}) {
  const out = join(scratch(), 'report.html');
  await printed(() => report(runs, { out, ...options }));
  const page = await openPage();
  const trouble = [];
  page.on('pageerror', (error) => trouble.push(error.message));
  page.on('console', (message) => trouble.push(message.text()));
  page.on('request', (request) => request.isNavigationRequest() || trouble.push(request.url()));
  await page.goto(pathToFileURL(out).href);
  return { page, trouble, rows: page.locator('#grid tbody tr') };
}

const plotted = (page, id) =>
  page.evaluate((id) => Chart.getChart(id).data.datasets.map(({ data }) => data), id);

it('charts, filters and opens eight topologies on 198 questions', async () => {
  const folder = scratch();
  for (const [index, topology] of TOPOLOGY_KEYS.entries()) {
    writeRun(join(folder, topology), statuses({ correct: 99 + index, wrong: 98 - index, error: 1 }), {
      setup: { topology },
    });
  }
  const { page, trouble, rows } = await open([folder]);

  expect(await page.locator('#runs tr', { hasText: 'single' }).innerText()).toMatch(
    /50\.0%\s+43\.1% to 56\.9%\s+99\/198/,
  );
  expect((await plotted(page, 'intervals')).at(-1)).toContainEqual([
    expect.closeTo(0.431, 3),
    expect.closeTo(0.569, 3),
  ]);
  expect(await plotted(page, 'cost')).toContainEqual([{ x: 15, y: 0.5 }]);
  expect(await page.locator('#domains tbody th').allInnerTexts()).toEqual([
    'Biology',
    'Chemistry',
    'Physics',
  ]);
  expect(await page.locator('#grid button').count()).toBe(8 * 198);

  await page.getByLabel('Outcome', { exact: true }).selectOption('Right in some, not in others');
  expect(await rows.count()).toBe(7);
  await page.getByLabel('Domain', { exact: true }).selectOption('Physics');
  expect(await rows.locator('code').allInnerTexts()).toEqual(['q99', 'q102', 'q105']);
  await page.getByLabel('Search').fill('NUMBER 99');
  expect(await page.locator('#count').innerText()).toBe('1 of 198 questions');

  await page.getByLabel('q99, single').click();
  const dialog = page.getByRole('dialog');
  expect(await dialog.innerText()).toMatch(/wrong: expected A, got B.*Riddle number 99\?.*Answer: B/s);
  await dialog.getByRole('button', { name: 'independent' }).click();
  expect(await dialog.innerText()).toContain('Answer: A');
  await page.keyboard.press('Escape');
  expect(await dialog.count()).toBe(0);

  const ink = () => page.evaluate(() => Chart.getChart('cost').options.color);
  const light = await ink();
  await page.emulateMedia({ colorScheme: 'dark' });
  await expect.poll(ink, { timeout: 10_000 }).not.toBe(light);
  expect(trouble).toEqual([]);
});

it('shows markup as text, and can fetch nothing', async () => {
  const server = await serve(() => 'Answer: A');
  const markup = `</script><!--<script><img src="${server.url}" onerror="document.title='ran'"> $& \u2028`;
  const prediction = { id: markup, domain: markup, question: markup, raw: markup };
  const folder = writeRun(scratch(), [madeUp(0, 'wrong', { prediction })], {
    setup: { model: markup, topology: markup },
  });
  const { page, trouble } = await open([folder]);

  await page.locator('#grid button').click();
  expect(await page.locator('#blocks pre').last().textContent()).toBe(markup);
  expect(await page.locator('img').count()).toBe(0);
  expect(trouble).toEqual([]);
  await page.evaluate((url) => fetch(url, { mode: 'no-cors' }).catch(() => {}), server.url);
  await expect.poll(() => trouble.join(), { timeout: 10_000 }).toContain('Content Security Policy');
});

it("mixes repeats, a summary alone and the reference's file, redacted", async () => {
  const folder = scratch({
    'python.jsonl': referenceFile([{ raw: 'Pondered.' }]),
    'main.json': JSON.stringify(summaryOf(Array(600).fill('wrong'))),
  });
  writeRun(join(folder, 'new'), [['correct', 'truncated']]);
  const { page, trouble, rows } = await open(
    ['new', 'main.json', 'python.jsonl'].map((name) => join(folder, name)),
    { redact: true },
  );

  expect(await rows.first().locator('button').allInnerTexts()).toEqual(['✓ A', '…', '✗', '✓ A']);
  expect(await page.locator('#cost-note').innerText()).toContain('No token counts for python.jsonl');
  await page.getByRole('button', { name: 'Show more' }).click();
  expect(await rows.count()).toBe(600);
  await page.getByLabel('q0, new, repeat 1').click();
  expect(await page.locator('#blocks').innerText()).toBe('This report holds no question or reply text.');
  expect(trouble).toEqual([]);
});
