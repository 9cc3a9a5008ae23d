import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { createRandom } from '../util/random.ts';
import { accuracyInterval, mean, sum, wilson } from './statistics.ts';
import { detectableDrop, holm, mcnemar, pairedDifference, signFlip } from './statistics-paired.ts';

const near = (values) => values.map((value) => expect.closeTo(value, 10));
const flips = (wins, losses, n) =>
  Array.from({ length: n }, (_, i) => (i < wins ? 1 : i < wins + losses ? -1 : 0));

describe('against SciPy 1.17 and statsmodels 0.15', () => {
  it.each([
    [119, 198, 0.531504196824087, 0.666671144524065],
    [0, 20, 0, 0.1611251580528194],
    [20, 20, 0.8388748419471804, 1],
    [1, 3, 0.06149194472039626, 0.7923403991979523],
    [12000, 20000, 0.5931919067765228, 0.6067696860122562],
  ])('Wilson, %i of %i', (successes, n, ...interval) => {
    expect(wilson(successes, n)).toEqual(near(interval));
  });

  it.each([
    [9, 12, 0.33181190490722656, 0.6636238098144531],
    [3, 20, 0.000244140625, 0.00048828125],
    [8, 2, 0.9892578125, 0.109375],
    [0, 5, 0.03125, 0.0625],
    [0, 0, 1, 1],
    [9900, 10100, 0.07969171799236709, 0.15938343598473417],
    [9000, 11000, 9.770413852912744e-46, 1.9540827705825487e-45],
  ])('McNemar, %i won and %i lost', (wins, losses, worse, twoSided) => {
    expect(mcnemar(wins, losses).worse / worse).toBeCloseTo(1, 8);
    expect(mcnemar(losses, wins).better / worse).toBeCloseTo(1, 8);
    expect(mcnemar(wins, losses).twoSided / twoSided).toBeCloseTo(1, 8);
  });

  it('the sign-flip test', () => {
    const { worse, twoSided } = signFlip([-3, -2, -2, -1, -1, 1, 2, -3, -1, 0, 1, -2]);
    expect([worse, twoSided]).toEqual(near([0.05517578125, 0.1103515625]));
  });

  it('Holm', () => {
    expect(holm([0.01, 0.04, 0.03, 0.005, 0.5])).toEqual(near([0.04, 0.09, 0.09, 0.025, 0.5]));
  });
});

it.each([
  [9, 12, -0.061952286214047574, 0.031952286214047575],
  [3, 20, -0.13256194973964222, -0.037438050260357764],
  [0, 0, -0.013859038243496779, 0.013859038243496779],
])("matches Bonett and Price's closed form for %i won and %i lost", (wins, losses, ...interval) => {
  expect(pairedDifference(flips(wins, losses, 198))).toEqual({
    difference: (wins - losses) / 198,
    interval: near(interval),
  });
});

it('gives the sign-flip p-value that trying every sign gives', () => {
  const property = fc.property(fc.array(fc.integer({ min: -4, max: 4 }), { maxLength: 9 }), (nets) => {
    const totals = nets.reduce((all, net) => all.flatMap((total) => [total + net, total - net]), [0]);
    expect(signFlip(nets).worse).toBeCloseTo(mean(totals.map((total) => Number(total <= sum(nets)))), 10);
  });
  fc.assert(property, { seed: 1 });
});

it('counts repeats only as far as they tell something new', () => {
  const alwaysOrNever = flips(60, 0, 100);
  expect(accuracyInterval(alwaysOrNever, 500)).toEqual(near(wilson(60, 100)));
  expect(accuracyInterval(Array(100).fill(0.6), 500)).toEqual(near(wilson(300, 500)));
  expect(accuracyInterval(Array(100).fill(1), 500)).toEqual(near(wilson(100, 100)));
});

describe('by simulation, on 198 questions', () => {
  const share = (trial) => mean(Array.from({ length: 4000 }, () => Number(trial())));

  it.each([
    [1, 0.04],
    [3, 0.042],
  ])('raises a false alarm less than once in 20, with %i repeats', (repeats, documented) => {
    const random = createRandom('false alarms', repeats);
    // Most questions are nearly always right or nearly always wrong, as in real runs.
    const chances = Array.from({ length: 198 }, () => Math.sin((random() * Math.PI) / 2) ** 2);
    const rights = (chance) => sum(Array.from({ length: repeats }, () => Number(random() < chance)));
    const rate = share(
      () => signFlip(chances.map((chance) => rights(chance) - rights(chance))).worse <= 0.05,
    );
    expect(rate).toBeLessThan(0.05);
    expect(rate).toBeCloseTo(documented, 3);
  });

  it.each([0, 10, 20, 35])(
    'catches the detectable drop at least four times in five, with %i flips each way',
    (each) => {
      const random = createRandom('power', each);
      const drop = detectableDrop(flips(each, each, 198));
      const flipping = Math.max(drop, (2 * each) / 198);
      const net = (draw) => (draw < (flipping + drop) / 2 ? -1 : Number(draw < flipping));
      const power = share(() => signFlip(Array.from({ length: 198 }, () => net(random()))).worse <= 0.05);
      expect(power).toBeGreaterThan(0.8);
      expect(power).toBeLessThan(0.87);
    },
  );
});
