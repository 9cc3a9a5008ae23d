import { hash } from 'node:crypto';

function withSortedKeys(value: unknown): unknown {
  if (value === null || typeof value !== 'object') return value;
  if (Array.isArray(value)) return value.map(withSortedKeys);
  const sorted: Record<string, unknown> = {};
  for (const key of Object.keys(value).sort()) sorted[key] = withSortedKeys(value[key as keyof object]);
  return sorted;
}

/** SHA-256, in hex, of compact key-sorted JSON. Stored files are keyed by it, so it must never change. */
export function hashJson(value: unknown): string {
  return hash('sha256', JSON.stringify(withSortedKeys(value)));
}

/** The id of a question that has none, by the Python reference's formula. */
export function generateId(question: string): string {
  return `gpqa_${hash('md5', question).slice(0, 10)}`;
}

/** A request seed that depends on every part, in the range that all servers accept. */
export function deriveSeed(...parts: (string | number)[]): number {
  return Number.parseInt(hashJson(parts).slice(0, 12), 16) % (2 ** 31 - 1);
}
