import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { formatComparison } from '../../reporters/comparison.ts';
import { baselineOf, madeUp, statuses, summaryOf } from '../../test/support/results.ts';
import { STATUSES } from '../core/case-result.ts';
import { toExitCode } from './gate.ts';

const RUN = statuses({ correct: 119, wrong: 69, unextracted: 10 });
const codeOf = (...args) => toExitCode(summaryOf(...args));

describe('figures', () => {
  it('counts a run, and holds none of its text', () => {
    const summary = summaryOf(RUN);
    expect(summary).toMatchObject({
      format_version: 1,
      n: 198,
      n_correct: 119,
      n_extracted: 188,
      accuracy: expect.closeTo(0.601, 3),
      extracted_acc: expect.closeTo(0.633, 3),
      accuracy_ci95: [expect.closeTo(0.5315, 4), expect.closeTo(0.6667, 4)],
      total_tokens: 198 * 15,
      by_domain: { Physics: { n: 66, n_correct: 40 } },
      scores: { q0: ['correct'], q197: ['unextracted'] },
      verdict: 'ungated',
    });
    expect(JSON.stringify(summary)).not.toMatch(/Riddle|Pondered|decoy/);
  });

  it('sums tallies, and keeps awkward ids and domains', () => {
    const parts = (id) => ({
      prediction: { id, domain: id, communication_parse_rate: 0.5 },
      tally: { cached: 2, adaptations: ['No top_p.'] },
    });
    const summary = summaryOf(['__proto__', 'constructor'].map((id) => madeUp(0, 'correct', parts(id))));
    expect(summary).toMatchObject({ n_cached: 4, adaptations: ['No top_p.'], communication_parse_rate: 0.5 });
    expect(JSON.stringify(summary.scores)).toBe('{"__proto__":["correct"],"constructor":["correct"]}');
    expect(Object.keys(summary.by_domain)).toEqual(['__proto__', 'constructor']);
  });

  it('shows position bias across repeats, and takes no error for a change', () => {
    const summary = summaryOf([
      ['correct', 'wrong'],
      ['correct', 'correct'],
      ['correct', 'error'],
      ['wrong', 'truncated'],
    ]);
    expect(summary).toMatchObject({
      n: 8,
      n_questions: 4,
      changed_between_repeats: 1 / 3,
      by_gold_position: { A: { n: 7, n_correct: 4 } },
    });
  });
});

describe('thresholds', () => {
  it.each([
    [{ correct: 119, wrong: 79 }, { minAccuracy: 0.55 }, 0],
    [{ correct: 119, wrong: 79 }, { minAccuracy: 0.61 }, 1],
    [{ correct: 110, wrong: 90 }, { minAccuracy: 0.55 }, 0],
    [{ correct: 110, wrong: 80, error: 10 }, { minAccuracy: 0.55 }, 0],
    [{ correct: 100, wrong: 90, error: 10 }, { minAccuracy: 0.55 }, 2],
    [{ correct: 99, wrong: 91, error: 10 }, { minAccuracy: 0.55 }, 1],
    [{ wrong: 9, unextracted: 1 }, { minExtractionRate: 0.9 }, 0],
    [{ wrong: 8, truncated: 2 }, { minExtractionRate: 0.9 }, 1],
    [{ wrong: 8, error: 2 }, { minExtractionRate: 0.9 }, 2],
    [{ wrong: 8, error: 2 }, { minExtractionRate: 0.9, minAccuracy: 0.5 }, 1],
    [{ correct: 10 }, { minQuestions: 11 }, 1],
    [{ correct: 9, error: 1 }, { minQuestions: 10, minAccuracy: 0.5 }, 0],
    [{ error: 10 }, { minQuestions: 10 }, 2],
    [{ correct: 9, error: 1 }, {}, 2],
    [{ wrong: 10 }, {}, 0],
    [{ correct: 10 }, { maxDrop: 0.1 }, 2],
    [{}, { minAccuracy: 0 }, 2],
    [{ correct: 9, refused: 1 }, {}, 0],
    [{ correct: 5, refused: 5 }, { minAccuracy: 0.5 }, 0],
    [{ correct: 5, refused: 5 }, { minAccuracy: 0.6 }, 1],
    [{ correct: 4, refused: 6 }, { minAccuracy: 0.3 }, 2],
    [{ correct: 4, refused: 6 }, {}, 2],
  ])('%j under %j exits %i', (counts, gates, code) => {
    expect(codeOf(statuses(counts), gates)).toBe(code);
  });

  it('gives a verdict with errors only if both extremes agree on it', () => {
    const property = fc.property(
      fc.array(fc.constantFrom(...STATUSES.filter((status) => status !== 'refused'))),
      fc.nat(100),
      (rest, gate) => {
        const run = ['wrong', ...rest];
        const codeAs = (fill) =>
          codeOf(
            run.map((status) => (status === 'error' ? fill : status)),
            { minAccuracy: gate / 100 },
          );
        expect(codeAs('error')).toBe(codeAs('wrong') === codeAs('correct') ? codeAs('wrong') : 2);
      },
    );
    fc.assert(property, { seed: 1 });
  });

  it('counts questions for minQuestions, however many of their repeats were errors', () => {
    const run = [...Array(8).fill(['correct', 'correct', 'error']), Array(3).fill('error')];
    expect([8, 9].map((minQuestions) => codeOf(run, { minQuestions }))).toEqual([0, 2]);
  });

  it('says n of N, with digits that agree with the verdict', () => {
    expect(summaryOf(RUN, { minAccuracy: 0.60102 }, { available: 448 }).reasons).toEqual([
      'Accuracy 60.101% (119/198) on 198 of 448 questions is below minAccuracy 60.102%.',
    ]);
    expect(summaryOf(statuses({ correct: 2, wrong: 1 }), { minAccuracy: 0.667 }).reasons[0]).toContain(
      '66.67%',
    );
  });

  it('never judges the demo, a shard or an unfinished run', () => {
    expect(codeOf(RUN, { minAccuracy: 0.1 }, { demo: true })).toBe(2);
    expect(codeOf(RUN, {}, { demo: true })).toBe(0);
    expect(summaryOf(RUN, { minAccuracy: 0.9 }, { shard: '1/3' }).verdict).toBe('ungated');
    expect(codeOf([...RUN, 'error'], { minAccuracy: 0.1 }, { shard: '1/3' })).toBe(2);
    expect(codeOf(['error'], {}, { shard: '1/3' })).toBe(2);
    expect(summaryOf(RUN, { minAccuracy: 0.1 }, { selected: 199 })).toMatchObject({
      verdict: 'inconclusive',
      partial: true,
    });
  });

  it('takes an early verdict only while rows are missing', () => {
    const early = { selected: 400, available: 400, early: { minAccuracy: 'pass' } };
    const summary = summaryOf(RUN, { minAccuracy: 0.4, minQuestions: 400 }, early);
    expect(summary).toMatchObject({ verdict: 'pass', partial: true, stopped_early: true });
    expect(summary.reasons[0]).toContain('partial, from 198 of 400');
    expect(codeOf(RUN, { minAccuracy: 0.7 }, { early: { minAccuracy: 'pass' } })).toBe(1);
  });
});

describe('against a baseline', () => {
  const baseline = baselineOf(statuses({ correct: 100, wrong: 100 }));
  const changed = (lost, won, error = 0) => [
    ...statuses({ wrong: lost, correct: 100 - lost + won }),
    ...statuses({ error, wrong: 100 - won - error }),
  ];

  it.each([
    [[12, 9], {}, 0],
    [[20, 3], {}, 1],
    [[3, 20], { maxDrop: 0 }, 0],
    [[12, 6], { maxDrop: 0.03 }, 0],
    [[12, 5], { maxDrop: 0.03 }, 1],
    [[0, 0, 21], {}, 0],
    [[20, 3, 21], {}, 2],
    [[0, 0, 2], { minQuestions: 198 }, 0],
    [[0, 0, 3], { minQuestions: 198 }, 2],
  ])('lost, won and errors %j under %j exits %i', (counts, gates, code) => {
    expect(codeOf(changed(...counts), { baseline, ...gates })).toBe(code);
  });

  it.each([
    [{ wrong: 4, error: 8 }, {}, 2],
    [{ error: 19 }, { maxDrop: 0 }, 2],
    [{ error: 1 }, { maxDrop: 0 }, 2],
    [{ error: 4 }, {}, 0],
    [{ wrong: 12, error: 8 }, {}, 1],
    [{ wrong: 2, error: 2 }, { maxDrop: 0.005 }, 1],
  ])(
    'weighs both ways the errors among right answers that became %j, under %j: exit %i',
    (became, gates, code) => {
      const run = statuses({ correct: 140, wrong: 58 }).toSpliced(
        0,
        statuses(became).length,
        ...statuses(became),
      );
      expect(codeOf(run, { baseline: baselineOf(statuses({ correct: 140, wrong: 58 })), ...gates })).toBe(
        code,
      );
    },
  );

  it("weighs the baseline's own errors, and says so", () => {
    const gates = { baseline: baselineOf(statuses({ error: 6, correct: 94 })) };
    expect(codeOf(statuses({ correct: 100 }), gates)).toBe(0);
    expect(summaryOf(statuses({ wrong: 6, correct: 94 }), gates)).toMatchObject({
      verdict: 'inconclusive',
      reasons: [expect.stringContaining('The baseline itself has 6 errors')],
    });
  });

  it.each([
    [1, {}, 2],
    [4, {}, 2],
    [5, {}, 1],
    [1, { maxDrop: 0.5 }, 1],
    [1, { maxDrop: 1 }, 0],
  ])('losing all of %i right answers under %j exits %i', (count, gates, code) => {
    expect(codeOf(statuses({ wrong: count }), { baseline, ...gates }, { available: 200 })).toBe(code);
  });

  it('pairs no question that was rewritten, but one whose options were only reordered', () => {
    const edited = (prediction) =>
      statuses({ correct: 20 }).map((status, n) => madeUp(n, status, { prediction }));
    for (const edit of [{ question: 'New?' }, { choices: [...'wxyz'] }, { correct_letter: 'B' }]) {
      expect(summaryOf(edited(edit), { baseline })).toMatchObject({
        verdict: 'inconclusive',
        baseline: { n_changed: 20, n_overlap: 0, setup_changes: ['20 questions rewritten'] },
      });
    }
    const choices = ['decoy one', 'sound', 'decoy two', 'decoy three'];
    expect(codeOf(edited({ choices, correct_letter: 'B' }), { baseline }, { available: 200 })).toBe(0);
  });

  it('never passes or fails, whichever rows of either run become errors, unless the true runs would', () => {
    const answer = fc.record({
      was: fc.constantFrom('correct', 'correct', 'wrong'),
      is: fc.constantFrom('correct', 'correct', 'correct', 'wrong', 'truncated'),
      fault: fc.nat(60),
    });
    const gates = fc.record(
      {
        maxDrop: fc.constantFrom(0, 0.1, 0.3),
        minAccuracy: fc.constantFrom(0.2, 0.4),
        minQuestions: fc.nat(30),
        mustPass: fc.constantFrom(['q0'], ['q1', 'q2']),
        maxCostIncrease: fc.constant(0.1),
      },
      { requiredKeys: [] },
    );
    const questions = fc.array(fc.tuple(answer, answer, answer), {
      minLength: 10,
      maxLength: 50,
      size: 'max',
    });
    const seen = new Set();
    const property = fc.property(
      questions,
      fc.constantFrom([1, 1], [2, 2], [3, 1], [1, 2]),
      gates,
      (items, [was, is], options) => {
        const side = (name, failing) =>
          items.map((answers) =>
            answers
              .slice(0, { was, is }[name])
              .map((item) => (item.fault === failing ? 'error' : item[name])),
          );
        const truth = codeOf(side('is'), { ...options, baseline: baselineOf(side('was')) });
        const code = codeOf(side('is', 30), { ...options, baseline: baselineOf(side('was', 31)) });
        seen.add(`${truth}${code}`);
        expect([truth, 2]).toContain(code);
      },
    );
    fc.assert(property, { seed: 1, numRuns: 120 });
    expect([...seen]).toEqual(expect.arrayContaining(['00', '02', '11', '12']));
  });

  it('applies minQuestions to the overlap', () => {
    expect(codeOf([...changed(0, 0), 'correct'], { baseline, minQuestions: 201 })).toBe(1);
  });

  it('tests questions, not rows, so repeats of one loss are no regression', () => {
    const run = (lost) =>
      statuses({ wrong: lost, correct: 20 - lost }).map((status) => Array(5).fill(status));
    expect(codeOf(run(4), { baseline: baselineOf(run(0)) })).toBe(0);
    expect(codeOf(run(5), { baseline: baselineOf(run(0)) })).toBe(1);
    const uneven = summaryOf(run(5), { baseline: baselineOf(statuses({ correct: 20 })) });
    expect(uneven.baseline).toMatchObject({ n_pairs: 100, difference: -0.25 });
    expect(formatComparison(uneven.baseline).join()).toContain('5 repeats against 1');
  });

  it('says what flipped and what changed', () => {
    const setup = { model: 'newer', shuffle_seed: 7, prompts: { solver: 'cccc', contract: 'bbbb' } };
    expect(formatComparison(summaryOf(changed(12, 2, 4), { baseline }, { setup }).baseline, 3)).toEqual([
      'Against main.json: 51.0% → 45.9%, -5.1 points (95% interval -8.9 to -1.2).',
      'Lost 12: q0, q1, q2 and 9 more',
      'Won 2: q100, q101',
      'Set-up changes: model scripted → newer; option order (shuffle_seed 0 → 7); prompts (solver).',
      'Overlap: 196 of 200 questions (4 unasked or left out for errors).',
      'Smallest detectable drop: about 5.3 points (80% power).',
    ]);
  });
});
