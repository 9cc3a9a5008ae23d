import { createHash } from 'node:crypto';

function sortKeys(_key: string, value: unknown): unknown {
  if (value === null || typeof value !== 'object' || Array.isArray(value)) return value;
  return Object.fromEntries(Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1)));
}

/** SHA-256, in hex, of compact key-sorted JSON. Stored files are keyed by it, so it must never change. */
export function hashOf(value: unknown): string {
  return createHash('sha256').update(JSON.stringify(value, sortKeys)).digest('hex');
}

/** A request seed that depends on every part, in the range that all servers accept. */
export function seedOf(...parts: (string | number)[]): number {
  return Number.parseInt(hashOf(parts).slice(0, 12), 16) % (2 ** 31 - 1);
}
