import { once } from 'node:events';
import { createServer } from 'node:net';
import { expect, test } from 'vitest';
import { openPage } from '../support/browser.ts';
import { quizProject } from '../support/project.ts';
import { answering } from '../support/quiz.ts';
import { calling } from '../support/server.ts';

const MARKUP = '<img src=x onerror="document.title=1">';

async function freePort() {
  const probe = createServer().listen(0, '127.0.0.1');
  await once(probe, 'listening');
  const { port } = probe.address();
  await once(probe.close(), 'close');
  return port;
}

test('the UI shows a finished debate by agent and round, and neither opening nor rerun calls the model', async () => {
  const script = (request) =>
    request.body.messages.length === 2
      ? calling([['calculator', { expression: '6*7' }]])
      : `${MARKUP} ${'A long line of reasoning. '.repeat(12)}\n${answering((n) => n === 0)(request)}`;
  const run = await quizProject(2, script, { env: { EVAL_TOPOLOGY: 'decentralized', EVAL_TEAM_SIZE: '2' } });
  await run.run();
  const paid = run.server.requests.length;

  const address = ['--api.host=127.0.0.1', `--api.port=${await freePort()}`];
  const ui = run.startVitest(['watch', '--ui', '--no-open', ...address, 'evals/gpqa']);
  const finishedRuns = () => ui.output.split('for file changes').length - 1;
  await expect.poll(finishedRuns, { timeout: 60_000 }).toBe(1);
  const page = await openPage();
  await page.goto(ui.output.match(/http:\S+__vitest__\S*/)[0]);

  for (const name of ['q0 Physics', 'q1 Chemistry']) {
    const details = page.getByTestId('file-detail');
    // A click that lands while the list is still being drawn is lost.
    async function opened() {
      await page.getByText(name, { exact: true }).first().click();
      return details.getByText(`riddle #${name[1]}?`).count();
    }
    await expect.poll(opened, { timeout: 60_000, interval: 1000 }).toBeGreaterThan(0);
    const text = await details.innerText();
    expect(text).toMatch(
      /debater 0 · round 1 · assistant\s+Calls calculator\s+expression: 6\*7[\s\S]*calculator result\s+42/,
    );
    expect(text).toMatch(/debater 1 · round 2 · user\s+Your peers replied/);
    expect(text).toContain(MARKUP);
    expect(/WrongAnswer/.test(text)).toBe(name === 'q1 Chemistry');
  }
  expect(await page.locator('img[src=x]').count()).toBe(0);

  await page.getByTestId('btn-run-all').click();
  await expect.poll(finishedRuns, { timeout: 60_000 }).toBe(2);
  const row = page.getByTestId('explorer-item').filter({ hasText: 'q1 Chemistry' });
  await row.hover();
  await row.getByTestId('btn-run-test').click();
  await expect.poll(finishedRuns, { timeout: 60_000 }).toBe(3);
  expect(ui.output).toContain('1 of 2 questions');
  expect(run.server.requests).toHaveLength(paid);
  expect(run.summary().n).toBe(2);
});
