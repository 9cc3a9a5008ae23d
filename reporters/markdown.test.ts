import { expect, it } from 'vitest';
import { madeUp, SETUP, statuses, summaryOf } from '../test/support/results.ts';
import { formatMarkdownSummary } from './markdown.ts';

const baselineOf = (ids) => ({
  name: 'main.json',
  setup: SETUP,
  questions: ids.map((id) => ({ id, outcomes: ['correct'] })),
});

it('gives the verdict and the ids that flipped on one screen, with no question text', () => {
  const baseline = baselineOf(Array.from({ length: 198 }, (_, n) => `q${n}`));
  const text = formatMarkdownSummary([summaryOf(statuses({ wrong: 80, correct: 118 }), { baseline })]);
  expect(text).toContain('### made-up: ❌ fail');
  expect(text).toContain('| single | ❌ fail | **59.6%** | 52.6% to 66.2% | 118/198 |');
  expect(text).toMatch(/- Lost 80: q0, q1, .* and 60 more/);
  expect(text).not.toMatch(/Riddle|Pondered/);
  expect(text.split('\n').length).toBeLessThan(25);
});

it('heads several topologies with the gravest verdict, and unfolds only that one', () => {
  const of = (topology, status) => summaryOf([status], { minAccuracy: 0.5 }, { setup: { topology } });
  const text = formatMarkdownSummary([of('single', 'correct'), of('sequential_crewai', 'error')]);
  expect(text).toMatch(/^### .*inconclusive/);
  expect(text).toContain('<details><summary>single: pass');
  expect(text).toContain('<details open><summary>sequential_crewai: inconclusive');
});

it('keeps foreign text from becoming markup', () => {
  const id = '<img src=x>|[a](http://b)\n# _c_';
  const text = formatMarkdownSummary([
    summaryOf([madeUp(0, 'wrong', { prediction: { id } })], { baseline: baselineOf([id]) }),
  ]);
  expect(text).toContain(String.raw`Lost 1: \<img src=x\>\|\[a\](http\://b) \# \_c\_`);
});
