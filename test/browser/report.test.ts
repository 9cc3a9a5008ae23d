import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { expect, it } from 'vitest';
import { report } from '../../src/cli/report.ts';
import { TOPOLOGY_KEYS } from '../../src/topologies/index.ts';
import { openPage } from '../support/browser.ts';
import { scratch, serve } from '../support/fixtures.ts';
import { madeUp, printed, referenceFile, statuses, summaryOf, writeRun } from '../support/results.ts';

/** Opens the report of these runs, noting every complaint of the page and every request after the first. */
async function open(runs, { viewport = undefined, ...options } = {}) {
  const out = join(scratch(), 'report.html');
  await printed(() => report(runs, { out, ...options }));
  const page = await openPage(viewport && { viewport });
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
  expect(await page.locator('.prose').last().innerText()).toContain('<script><img src=');
  await page.getByLabel('Show the source').check();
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
  expect(await page.locator('#blocks .muted').innerText()).toBe(
    'This report holds no question or reply text.',
  );
  expect(trouble).toEqual([]);
});

/** Two commits of one team. The later loses q0 to q7 and wins q39, and each reply is long and its own. */
function twoCommits() {
  const folder = scratch();
  const reply = (name, n, letter) =>
    `## ${name} on ${n}\n\n**Bold**, $E = mc^${n % 9}$ and ![a picture](http://127.0.0.1:9/a.png).\n\n\\[\\frac{1}{2}\\]\n\n| a |\n|--:|\n| 1 |\n\n${'It goes on.\n\n'.repeat(80)}Answer: ${letter}`;
  return Object.entries({ before: (n) => n < 39, after: (n) => n >= 8 }).map(([name, isRight], index) => {
    const items = Array.from({ length: 40 }, (_, n) => {
      const prediction = { raw: reply(name, n, isRight(n) ? 'A' : 'B'), cost_usd: 0.25 / (index + 1) };
      return madeUp(n, isRight(n) ? 'correct' : 'wrong', { prediction });
    });
    return writeRun(join(folder, name), items, {
      commit: `${index}`.repeat(40),
      gates: { minAccuracy: 0.9 },
    });
  });
}

it('pairs the runs, and keeps what was lost and its two conversations in the URL', async () => {
  const { page, trouble, rows } = await open(twoCommits());
  expect(await page.locator('#pairs tbody').innerText()).toMatch(
    /after.*worse\s+-17\.5 \(.*p = 0\.039\s+8\s+1\s+40/s,
  );
  expect(await page.locator('#reasons').innerText()).toContain(
    'after Accuracy 80.0% (32/40) on 40 of 40 questions is below',
  );
  expect([await plotted(page, 'accuracy-history'), await plotted(page, 'cost-history')]).toEqual([
    [[0.975, 0.8]],
    [[0.25, 0.125]],
  ]);

  await page.getByLabel('Show what after lost').click();
  expect(await rows.count()).toBe(8);
  await page.getByLabel('q3, after').click();
  await page.reload();
  expect(await page.locator('#blocks h2').allInnerTexts()).toEqual(['before on 3', 'after on 3']);
  expect(await page.locator('#blocks article').last().innerText()).toMatch(
    /^after wrong: expected A, got B.*A\) sound ✓.*!\[a picture\]/s,
  );
  expect(
    await Promise.all(
      ['math', 'mfrac', 'table', 'img', 'a'].map((tag) => page.locator(`#blocks ${tag}`).count()),
    ),
  ).toEqual([4, 2, 2, 0, 0]);
  await page.goBack();
  await expect.poll(() => page.getByRole('dialog').count()).toBe(0);
  expect(await rows.count()).toBe(8);
  await page.locator('#against').selectOption('after');
  expect(await rows.locator('code').allInnerTexts()).toEqual(['q39']);
  await page.getByLabel('Outcome', { exact: true }).selectOption('All outcomes');
  await page.getByLabel('Search').fill('chemistry');
  expect(await rows.count()).toBe(13);
  await page.getByLabel('Search').fill('decoy two');
  expect(await rows.count()).toBe(40);
  expect(trouble).toEqual([]);
});

it('works by keyboard, and stays open through a double click or a drag', async () => {
  const { page } = await open(twoCommits());
  const dialog = page.getByRole('dialog');
  expect(await page.locator('#grid button:not([tabindex="-1"])').count()).toBe(1);
  await page.getByLabel('Outcome', { exact: true }).focus();
  for (const key of ['Tab', 'ArrowDown', 'ArrowRight', 'Enter']) await page.keyboard.press(key);
  expect(await page.locator('#blocks h2').innerText()).toBe('after on 1');
  const behind = await page.evaluate(() => scrollY);
  await page.keyboard.press('PageDown');
  await expect.poll(() => page.locator('#blocks').evaluate(({ scrollTop }) => scrollTop)).toBeGreaterThan(0);
  expect(await page.evaluate(() => scrollY)).toBe(behind);

  await page.mouse.move(700, 500);
  await page.mouse.down();
  await page.mouse.move(5, 500);
  await page.mouse.up();
  expect(await dialog.count()).toBe(1);
  await page.mouse.click(5, 500);
  expect(await dialog.count()).toBe(0);
  await page.getByLabel('q2, after').dblclick();
  expect(await dialog.count()).toBe(1);
});

it('shows results on a phone without scrolling sideways', async () => {
  const { page } = await open(twoCommits(), { viewport: { width: 390, height: 800 } });
  for (const selector of ['#runs td', '#pairs td', '#grid td:last-child button']) {
    const { x, width } = await page.locator(selector).first().boundingBox();
    expect(x + width, selector).toBeLessThan(390);
  }
  expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(390);
});
