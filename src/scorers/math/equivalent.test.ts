import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { readJsonLines } from '../../../test/support/fixtures.ts';
import { withoutAnyThinking } from '../../util/thinking.ts';
import { extractBoxed } from './boxes.ts';
import { areEquivalent } from './equivalent.ts';

/** One pair a line, as it would be typed. */
const pairs = ({ raw: [table] }) =>
  table
    .trim()
    .split('\n')
    .map((line) => line.trim().split(/ {2,}/));

const bothWays = (left, right) => [areEquivalent(left, right), areEquivalent(right, left)];

test.each(readJsonLines('test/fixtures/math-equivalence.jsonl'))('$reply for $gold is $right', (row) => {
  const answer = extractBoxed(withoutAnyThinking(row.reply), 'standard');
  expect(answer !== null && areEquivalent(answer, row.gold)).toBe(row.right);
});

test.each(pairs`
  1/2  0.5
  sqrt(2)/2  \frac{1}{\sqrt2}
  2^10  1024
  2**10  1,024
  $\frac12$  \boxed{0.5}
  \(\boxed{\dfrac{\sqrt{3}}2}\)  \cos 30^\circ
  $5  5 dollars
  −2π  -2*pi
  1e-5  0.00001
  2e-1  -1 + 2e
  1 000 000  10^6
  2 1/2  2.5
  -1\frac14  -1.25
  0.1\overline{6}  1/6
  2^{2005}  2 \cdot 4^{1002}
  \binom{10}{3}  \frac{10!}{3! 7!}
  \sqrt[3]{-8}  -2
  \sqrt{3 + 2\sqrt2}  1 + \sqrt2
  \sin \pi  0
  \cos \frac{\pi}{2}  0
  \sqrt{-4}  2i
  i^{2005}  i
  2e^{i\pi/3}  1 + i\sqrt3
  \sqrt{i}  \frac{1+i}{\sqrt2}
  \sqrt{-i}  \frac{1-i}{\sqrt2}
  \ln(-1)  \pi i
  \tan^{-1} 1  \pi/4
  \arccos \frac13  \arctan(2\sqrt2)
  \log_2 8  \frac{\log 27}{\log 3}
  2 \sin x \cos x  \sin 2x
  \sin^2 \theta  1 - \cos^2 \theta
  \sqrt{x^2}  |x|
  \frac{x^2-1}{x-1}  x + 1
  2^{n+1}  2 \cdot 2^n
  a_1 + a_{2}  a_2 + a_1
  y = 2x + 3  2x - y + 3 = 0
  x + y = 1  2 = 2x + 2y
  f(x) = 2x  2x
  x = \frac12 = 0.5  1/2
  \frac13 \approx 0.33  1/3
  y = 2, x = 1  (1, 2)
  x = \pm 2  -2, 2
  x = 1 \text{ or } x = 2  2, 1
  \frac12 \text{ or } 0.5  1/2
  \{1 \pm \sqrt5, -2\}  -2, 1 - \sqrt5, 1 + \sqrt5
  \pm 1 \pm i  1+i, 1-i, -1+i, -1-i
  (1,2), (3,4)  \{(3,4), (1,2)\}
  \emptyset  \{\}
  45,135  45, 135
  1,000, 2,000  2000, 1000
  -2 \le x < 7  x \in [-2, 7)
  x < 0 \text{ or } x \geq 2  (-\infty, 0) \cup [2, \infty)
  \mathbb{R} \setminus \{2\}  (-inf, 2) U (2, inf)
  (1, 2)  \begin{pmatrix} 1 \\ 2 \\ \end{pmatrix}
  \frac13 \begin{bmatrix} 1 & 2 \\ 3 & 6 \end{bmatrix}  \begin{pmatrix} 1/3 & 2/3 \\ 1 & 2 \end{pmatrix}
  \left( \begin{array}{c} 1 \\ 2 \end{array} \right)  \langle 1, 2 \rangle
  15\mbox{ cm}^2  15 square centimeters
  5\,\mathrm{m/s}  5
  12 \text{ marbles}  12
  30°  30 \text{ degrees}
  52_8  52_{8}
  \text{Even}  even.
  \text{4:30 p.m.}  4:30 \text{ p.m.}
`)('%s equals %s', (left, right) => expect(bothWays(left, right)).toEqual([true, true]));

test.each(pairs`
  1.4142135623730951  \sqrt2
  3.14159265358979323846264338327950288419716939937510582097494459230781640628  \pi
  0.33333333333333333333333333333333333333333333333333333333333333333333333333  1/3
  2^{2005} + 1  2^{2005}
  10^{100} + \sqrt2  10^{100}
  \sqrt{1 + 10^{-100}}  1
  e^{-1000}  0
  (\sqrt2 - 1)^{1000}  0
  1/0  2/0
  \tan \frac{\pi}{2}  \infty
  \infty  -\infty
  2 1/2  21/2
  2 3  6
  2\frac32  3.5
  1/2x  x/2
  3!!  720
  \log 100  2
  \sin 30^\circ  \sin 30
  30^\circ  \frac{\pi}{6}
  x = 30^\circ  x = \frac{\pi}{6}
  30^\circ  30 \text{ radians}
  25\%  0.25
  5 \text{ cm}  5 \text{ m}
  5 \text{ cm}  5 \text{ cm}^2
  \$5  5 \text{ cents}
  5m  5
  5 \text{ million}  5
  5 \text{ tenths}  5
  5 \text{ or more}  5
  \text{not } 5  5
  4:30 \text{ a.m.}  4:30 \text{ p.m.}
  52_8  52
  52_8  52_9
  |x - 9|  9 - x
  \sqrt{x^2}  x
  x  y
  R  r
  (-1)^n  1
  x = x  y = y
  1 = 2  2
  x + 1 = 3  3
  x = 2, y = 1  1, 2
  x = 2, y = 1  (1, 2)
  x = 1 \text{ or } y = 2  (1, 2)
  x > 3  x \ge 3
  x > 3  y > 3
  x > 3  3
  1, 1, 2  1, 2, 2
  500, 58  58,500
  (1, 2)  1, 2
  \boxed{1}, \boxed{2}  2
  \pm 1 \mp i  1+i, -1-i
  \begin{vmatrix} 1 & 2 \\ 3 & 4 \end{vmatrix}  \begin{pmatrix} 1 & 2 \\ 3 & 4 \end{pmatrix}
  \begin{pmatrix} 1 & 2 & 3 & 4 \end{pmatrix}  \begin{pmatrix} 1 & 2 \\ 3 & 4 \end{pmatrix}
  no  on
  x = \text{east}  x = \text{seat}
  \text{}  $$
`)('%s is not %s', (left, right) => expect(bothWays(left, right)).toEqual([false, false]));

test.each([
  ['a tower of powers', '9^{9^{9^9}}'],
  ['a large factorial', '1000000!'],
  ['a large binomial', '\\binom{10^{1000}}{700}'],
  ['a large angle', '\\sin(10^{1000})'],
  ['10,000 braces', `${'{'.repeat(10_000)}2${'}'.repeat(10_000)}`],
  ['900 brackets', `${'('.repeat(900)}2${')'.repeat(900)}`],
  ['a megabyte', '1 + '.repeat(250_000)],
  ['many items', '1,'.repeat(900)],
  ['many signs', '\\pm1\\pm2\\pm3,'.repeat(100)],
  ['many series', `${'\\arccos(x/9)+'.repeat(140)}1`],
  ['many complex powers', `${'(x+i)^{x}+'.repeat(190)}1`],
  ['many long fractions', `${'x^{600}/7^{2000}-'.repeat(110)}1`],
])('an answer with %s matches its own text alone', (_, answer) => {
  expect([areEquivalent(answer, `${answer}+0`), areEquivalent(answer, ` ${answer}`)]).toEqual([false, true]);
});

describe('properties', () => {
  const check = (...property) => fc.assert(fc.property(...property), { seed: 1, numRuns: 150 });
  const pieces = String.raw`1 2 0.5 x i e + - / ^ ! , = < | ( ) [ ] { } \{ \} \frac \sqrt \sin \pi \pm \cup \text{ or ° %`;
  const soup = fc.array(fc.constantFrom(...pieces.split(' ')), { maxLength: 7 }).map((all) => all.join(' '));
  const positive = fc.bigInt(1n, 10n ** 40n);

  test('any two texts get the same verdict in either order', () =>
    check(fc.oneof(soup, fc.string()), soup, (a, b) => areEquivalent(a, b) === areEquivalent(b, a)));

  test('fractions are equal just when their cross products are', () =>
    check(positive, positive, positive, fc.constantFrom(0n, 1n), (top, bottom, scale, off) => {
      const scaled = `${top * scale + off}/${bottom * scale}`;
      return areEquivalent(`\\frac{${top}}{${bottom}}`, scaled) === (off === 0n);
    }));

  test('a radical equals its simplified form, and never its double-precision decimal', () =>
    check(fc.integer({ min: 1, max: 999 }), fc.constantFrom(2, 3, 5, 6, 7), (factor, free) => {
      const radical = `\\sqrt{${factor ** 2 * free}}`;
      expect(areEquivalent(radical, `${factor}\\sqrt{${free}}`)).toBe(true);
      expect(areEquivalent(radical, String(factor * Math.sqrt(free)))).toBe(false);
    }));

  test('a product equals its expansion, and no other constant term', () =>
    check(fc.nat(99), fc.nat(99), fc.nat(1), (a, b, off) => {
      return areEquivalent(`(x+${a})(x+${b})`, `x^2 + ${a + b}x + ${a * b + off}`) === (off === 0);
    }));

  test('order matters in a tuple, and not in a list', () =>
    check(fc.uniqueArray(fc.integer(), { minLength: 2, maxLength: 6 }), (items) => {
      const [forward, backward] = [items.join(', '), items.toReversed().join(', ')];
      return areEquivalent(forward, backward) && !areEquivalent(`(${forward})`, `(${backward})`);
    }));
});
