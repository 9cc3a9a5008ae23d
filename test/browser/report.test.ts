import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { expect, it } from 'vitest';
import { report } from '../../src/cli/report.ts';
import { TOPOLOGY_KEYS } from '../../src/topologies/index.ts';
import { openPage } from '../support/browser.ts';
import { scratch, serve } from '../support/fixtures.ts';
import {
  baselineOf,
  madeUp,
  printed,
  referenceFile,
  statuses,
  summaryOf,
  writeRun,
} from '../support/results.ts';

/** Opens the report of these runs, noting every complaint of the page and every request after the first. */
async function open(runs, { viewport = undefined, hash = '', ...options } = {}) {
  const out = join(scratch(), 'report.html');
  await printed(() => report(runs, { out, ...options }));
  const page = await openPage(viewport && { viewport });
  const trouble = [];
  page.on('pageerror', (error) => trouble.push(error.message));
  page.on('console', (message) => trouble.push(message.text()));
  page.on('request', (request) => request.isNavigationRequest() || trouble.push(request.url()));
  await page.goto(pathToFileURL(out).href + hash);
  return { page, trouble, rows: page.locator('#grid tbody tr') };
}

const focused = (page) => page.evaluate(() => document.activeElement.ariaLabel);

const plotted = (page, id) =>
  page.evaluate((id) => Chart.getChart(id).data.datasets.map(({ data }) => data), id);

it('charts, filters and opens eight topologies on 198 questions', async () => {
  const folder = scratch();
  for (const [index, topology] of TOPOLOGY_KEYS.entries()) {
    writeRun(join(folder, topology), statuses({ correct: 99 + index, wrong: 99 - index }), {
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

it('draws an outage as a wide bar, and not as a low accuracy', async () => {
  const runs = [
    { correct: 30, wrong: 10 },
    { correct: 13, wrong: 5, error: 22 },
  ].map((counts) => writeRun(scratch(), statuses(counts)));
  const { page } = await open(runs);
  const [whole, broken, [, [low, high]]] = await plotted(page, 'intervals');
  expect([whole.length, broken, low < 0.325, high > 0.875]).toEqual([1, [], true, true]);
  expect((await plotted(page, 'cost')).map(({ length }) => length)).toEqual([1, 0]);
  expect(await page.evaluate(() => Chart.getChart('intervals').scales.y.ticks[1].label)).toContain(
    '(22 errors)',
  );
  expect(await page.locator('#domains').innerText()).toMatch(/\d+\/\d+, \d+ errors/);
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
  expect(await focused(page)).toMatch(/^q500, main.json/);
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

  await page.getByLabel('Lost in after').click();
  expect([await rows.count(), await focused(page)]).toEqual([8, expect.stringMatching(/^q0, after/)]);
  await page.getByLabel('q3, after').click();
  await page.reload();
  expect(await page.locator('#blocks h2').allInnerTexts()).toEqual(['before on 3', 'after on 3']);
  expect(await page.locator('#blocks article').last().innerText()).toMatch(
    /^✗ after\s+wrong: expected A, got B.*A\) sound +✓.*!\[a picture\]/s,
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
  await expect
    .poll(() => page.locator('.messages').evaluate(({ scrollTop }) => scrollTop))
    .toBeGreaterThan(0);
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

it('shows every result and name on a phone, and the conversation that was tapped', async () => {
  const { page } = await open(twoCommits(), { viewport: { width: 390, height: 800 } });
  const hidden = await page
    .locator('main :is(td, th, button):visible')
    .evaluateAll((all) =>
      all.filter((cell) => cell.getBoundingClientRect().right > 390 || cell.scrollWidth > cell.clientWidth),
    );
  expect(hidden).toEqual([]);
  expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(390);
  await page.getByLabel('Lost in after').click();
  await page.getByLabel('q3, after').click();
  expect(await page.locator('#blocks h2:visible').allInnerTexts()).toEqual(['after on 3']);
});

it('keeps the names and the place side by side, and Back after Close leaves the dialog shut', async () => {
  const { page, rows } = await open(twoCommits());
  await page.getByLabel('Lost in after').click();
  await page.getByLabel('q3, after').click();
  await page.locator('.told summary').last().click();
  const column = page.locator('.messages').last();
  /** How far into the reply the top of the column is. */
  const place = () =>
    column.evaluate((column) => {
      const { top, height } = column.lastChild.getBoundingClientRect();
      return (column.getBoundingClientRect().top - top) / height;
    });
  await column.evaluate((column) => column.scrollTo(0, 1200));
  const before = await place();
  await page.getByLabel('Show the source').check();
  expect(before).toBeGreaterThan(0.2);
  expect(await place()).toBeCloseTo(before, 2);
  expect([await page.locator('.prose').count(), await page.locator('.told[open]').count()]).toEqual([0, 1]);
  for (const name of await page.locator('article > header').all())
    expect((await name.boundingBox()).y).toBeGreaterThan((await page.locator('#beside').boundingBox()).y);

  await page.getByRole('button', { name: 'Close' }).click();
  await expect.poll(() => page.url()).not.toContain('source');
  expect([await rows.count(), await focused(page)]).toEqual([8, expect.stringMatching(/^q3, after/)]);
  await page.goBack();
  await expect.poll(() => rows.count()).toBe(40);
  expect(await page.getByRole('dialog').count()).toBe(0);

  await page.getByLabel('Lost in after').click();
  await page.getByLabel('Domain', { exact: true }).selectOption('Physics');
  await page.getByLabel('Search').fill('number 3');
  await page.getByRole('button', { name: 'Clear filters' }).click();
  expect([await rows.count(), await page.locator('#clear').isVisible()]).toEqual([40, false]);
});

it('closes a dialog that a link opened without leaving the page, and can open it again', async () => {
  const { page } = await open(twoCommits(), { hash: '#open=q3&answer=after' });
  await page.keyboard.press('Escape');
  await expect.poll(() => page.url()).toMatch(/report\.html#$/);
  await page.getByLabel('q3, after').click();
  expect(await page.locator('#blocks h2').innerText()).toBe('after on 3');
});

it('says when a link names what is not there, and opens nothing in its place', async () => {
  const { page, rows } = await open(twoCommits(), { hash: '#open=q3&answer=gone' });
  expect(await page.getByRole('alert').innerText()).toContain('"gone", which this report does not hold');
  expect(await page.getByRole('dialog').count()).toBe(0);
  await page.evaluate(() => location.assign('#outcome=Lost&run=away'));
  await expect.poll(() => page.getByRole('alert').innerText()).toContain('"away"');
  expect(await rows.count()).toBe(0);
  await page.getByRole('button', { name: 'Clear filters' }).click();
  expect(await page.getByRole('alert').count()).toBe(0);
});

it('shows tool calls, operators, formulas and a long expected answer as they were written', async () => {
  const { raw } = String;
  const calls = ['2*3*4 + 10**2 - 5**2', raw`SELECT * FROM a_b_c WHERE d LIKE '**%**' -- C:\tmp\_x_ $a$`];
  const tool_calls = calls.map((text, id) => ({
    id: `${id}`,
    name: 'run',
    arguments: JSON.stringify({ text }),
  }));
  const plain = raw`So 2*3*4 = 24, in a \\ b. It is US$15, that is 15$.`;
  const formulas = raw`Thus \[0.\overline{03}\] and $$b^2$$ give \begin{align*}x &= 1 \\ y &= 2\end{align*} or \boxed{\frac{1}{2}}`;
  const messages = [
    { role: 'assistant', content: plain, tool_calls },
    { role: 'assistant', content: formulas },
  ];
  const gold_answer = `${'A long answer, with 2*3*4 in it. '.repeat(9)}End.`;
  const prediction = { choices: [], correct_letter: '', gold_answer };
  const trace = { turns: [{ role: 'solver', seat: 0, round: 0, messages, finish: 'stop' }] };
  const { page, trouble } = await open([writeRun(scratch(), [madeUp(0, 'wrong', { prediction, trace })])]);
  await page.locator('#grid button').click();

  expect(await page.locator('#blocks details > :last-child').allInnerTexts()).toEqual([
    'Riddle number 0?',
    gold_answer,
    plain,
    calls.map((text) => `Calls run\n  text: ${text}`).join('\n\n'),
    expect.not.stringMatching(/[\\$]/),
  ]);
  expect([await page.locator('math').count(), await page.locator('mtr').count()]).toEqual([4, 2]);
  for (const tag of ['menclose', 'mover'])
    expect(await page.locator(tag).evaluate((box) => getComputedStyle(box).borderTopWidth)).toBe('1px');
  expect(trouble).toEqual([]);
});

it("sets two models under one judge against each other by their own cost, and names the judge's", async () => {
  const folders = Object.entries({ small: [0.001, 0.05], big: [0.01, 0.02] }).map(
    ([model, [own, judged]]) => {
      const prediction = { cost_usd: own + judged, judge_usage: { n_llm_calls: 1, cost_usd: judged } };
      const items = ['correct', 'wrong'].map((status, n) => madeUp(n, status, { prediction }));
      return writeRun(join(scratch(), model), items, { setup: { model } });
    },
  );
  const { page } = await open(folders);
  expect(await plotted(page, 'cost')).toEqual([[{ x: 0.001, y: 0.5 }], [{ x: 0.01, y: 0.5 }]]);
  expect(await page.locator('#runs tbody').innerText()).toMatch(
    /small.*\$0\.001\s+\$0\.102\s+judge \$0\.10\s.*big.*\$0\.01\s+\$0\.06\s+judge \$0\.04/s,
  );
});

it('plots like with like over time, and names each commit and each small cost', async () => {
  const root = scratch();
  const write = (name, digit, count, available = count) => {
    const prediction = { cost_usd: 0.000487 };
    const items = Array.from({ length: count }, (_, n) =>
      madeUp(n, n < 10 ? 'correct' : 'wrong', { prediction }),
    );
    return writeRun(join(root, name), items, { commit: digit.repeat(40), available });
  };
  const { page } = await open([
    write('one', '1', 20),
    write('two', '2', 20),
    write('trial', '2', 5, 20),
    write('grown', '3', 25),
  ]);
  expect(await plotted(page, 'accuracy-history')).toEqual([[0.5, 0.5, 0.4]]);
  expect(await page.locator('#history-note').innerText()).toMatch(/Left out: trial \(5 of 20 questions\)\.$/);
  expect(await page.locator('#runs tbody th').nth(2).innerText()).toMatch(
    /5 of 20 questions\s+commit 2222222/,
  );

  const { ticks, tooltip, segments } = await page.evaluate(() => {
    const chart = Chart.getChart('cost-history');
    chart.tooltip.setActiveElements([{ datasetIndex: 0, index: 1 }], { x: 0, y: 0 });
    return {
      ticks: chart.scales.y.ticks.map(({ label }) => label),
      tooltip: chart.tooltip.body[0].lines,
      segments: chart.getDatasetMeta(0).dataset.segments.map(({ style }) => style.borderColor),
    };
  });
  expect(ticks).toContain('$0.0004');
  expect(tooltip).toEqual(expect.arrayContaining(['two', '$0.000487 an answer', 'commit 2222222']));
  expect(segments).toEqual([undefined, 'transparent']);
});

it("lists each scorer's failures, must-pass, new, removed and flaky questions, and pass^k", async () => {
  const root = scratch();
  const earlier = [0, 1, 2, 3].map((n) => madeUp(n, 'correct'));
  // By question, each repeat's scores for `refunds` and `polite`, or an error.
  const later = { 0: ['11', '11'], 1: ['11', '01'], 2: ['10', 'error'], 4: ['1', '1'] };
  const items = Object.entries(later).flatMap(([n, repeats]) =>
    repeats.map((digits, repeat) => {
      const [refunds, polite = null] = [...digits].map(Number);
      const status = digits === 'error' ? digits : digits.includes('0') ? 'wrong' : 'correct';
      return madeUp(Number(n), status, {
        repeat,
        prediction: { scores: digits === 'error' ? {} : { refunds, polite } },
      });
    }),
  );
  const gates = { mustPass: ['q0', 'chemistry'], baseline: baselineOf(earlier) };
  const facts = { gates, selected: 4, available: 4, setup: { repeats: 2, pass_when: 'all' } };
  const { page, rows, trouble } = await open([
    writeRun(join(root, 'old'), earlier),
    writeRun(join(root, 'new'), items, facts),
  ]);

  expect(
    (await page.locator('#checks tbody tr').allInnerTexts()).map((row) => row.replace(/\s+/g, ' ').trim()),
  ).toEqual([
    'Must pass – 2/3 1 missed',
    expect.stringMatching(/^Mean refunds – 0\.857 .* of 7 answers 1 failed$/),
    expect.stringMatching(/^Mean polite – 0\.800 .* of 5 answers 1 failed$/),
    'pass^1 – 83.3%',
    'pass^2 – 66.7%',
    'pass@2 – 100.0%',
    'Flaky – 33.3% 1 flaky',
  ]);
  const lists = {
    'Missed must-pass': 'q1',
    'Failed refunds': 'q1',
    'Failed polite': 'q2',
    Flaky: 'q1',
    New: 'q4',
    Removed: 'q3',
  };
  for (const [name, id] of Object.entries(lists)) {
    await page.getByLabel(`${name} in new`).click();
    expect(await rows.locator('code').allInnerTexts(), name).toEqual([id]);
  }
  expect(await rows.innerText()).toContain('not asked');
  await page.getByRole('button', { name: 'Clear filters' }).click();
  await page.getByLabel('Search').fill('must pass');
  expect(await rows.locator('code').allInnerTexts()).toEqual(['q0', 'q1', 'q4']);
  expect(await page.locator('#reasons').textContent()).toContain('New 1: q4Removed 1: q3');
  expect(trouble).toEqual([]);
});
