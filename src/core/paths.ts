import { createRequire } from 'node:module';
import { dirname, join } from 'node:path';

const packageRoot = dirname(createRequire(import.meta.url).resolve('vitest-proctor/package.json'));

/** A file that ships with the package, whether this code runs from `src/` or from `dist/`. */
export function shippedPath(...parts: string[]): string {
  return join(packageRoot, ...parts);
}
