import { parseJson } from '../util/files.ts';
import { clip } from '../util/text.ts';

/** A list or an object, which a table's cell holds as JSON text. */
export function readStructured(value: unknown): unknown {
  return typeof value === 'string' ? parseJson(value) : value;
}

/** A value as an explanation shows it. */
export function show(value: unknown): string {
  return clip(JSON.stringify(value) ?? 'missing', 300);
}
