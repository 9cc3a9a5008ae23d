import type { Scorer } from '../core/score.ts';
import { SetupError } from '../util/errors.ts';
import { isObject } from '../util/values.ts';
import { checkCalled } from './check-called.ts';
import { readStructured, show } from './values.ts';
import { builtInSettings } from './versions.ts';

function readField(holder: unknown, field: string): unknown {
  const object = readStructured(holder);
  return isObject(object) && Object.hasOwn(object, field) ? object[field] : undefined;
}

function scoreField(field: string, inner: Scorer): Scorer {
  const appliesTo = (expected: unknown): boolean => readField(expected, field) !== undefined;
  // A built-in scorer takes a list for several accepted answers. As a field, it is the one answer.
  const asOneAnswer = (part: unknown): unknown =>
    inner.needsExpected && Array.isArray(part) ? JSON.stringify(part) : part;
  const scorer: Scorer = async (given) => {
    const [value, expected] = [readField(given.value, field), readField(given.expected, field)];
    if (expected === undefined) return { skip: true };
    if (!isObject(given.value)) return { score: 0, explanation: 'The answer is no JSON object.' };
    const output = typeof value === 'string' ? value : JSON.stringify(value);
    // Where either side has nothing, there is nothing for a scorer to compare.
    const returned =
      (value ?? null) === null || expected === null
        ? (value ?? null) === expected
        : await inner({ ...given, value, output, expected: asOneAnswer(expected) });
    const scored = isObject(returned) ? returned : { score: returned };
    const { score, explanation, metadata } = Object(scored);
    if (!(Number(score) < 1)) return returned;
    const reasons = [
      `${field} is ${show(value)}, expected ${show(expected)}.`,
      explanation ?? metadata?.rationale,
    ];
    return { ...scored, score, explanation: reasons.filter(Boolean).join(' ') };
  };
  function checkExpected(expected: unknown): string | undefined {
    if (!isObject(readStructured(expected)))
      return 'The expected answer must be an object, with the fields to compare.';
    const part = readField(expected, field) ?? null;
    return part === null ? undefined : inner.checkExpected?.(asOneAnswer(part));
  }
  const settings = { ...inner.settings, byField: builtInSettings('byField') };
  return Object.assign(scorer, { appliesTo, checkExpected, settings });
}

/**
 * A scorer for each field of a structured answer, which gets that field of `value` and `expected`. It skips a field
 * that `expected` lacks. Where `expected` has null, the answer must have null or nothing.
 *
 * @example
 * const scorers = byField({ total: numeric({ tolerance: 0.01 }), vendor: exact() });
 * defineTask({ name: 'invoices', data: 'invoices.jsonl', scorers, passWhen: 'all' });
 */
export function byField<Field extends string>(scorers: Record<Field, Scorer>): Record<Field, Scorer> {
  const entries = Object.entries<Scorer>(Object(scorers));
  if (entries.length === 0 || entries.some(([, scorer]) => typeof scorer !== 'function'))
    throw new SetupError(
      'byField takes a scorer for each field, as in { total: numeric() }.',
      'INVALID_OPTION',
    );
  checkCalled('byField', scorers);
  const fields = entries.map(([field, scorer]) => [field, scoreField(field, scorer)]);
  return Object.fromEntries(fields);
}
