import { createRequire } from 'node:module';
import { dirname, isAbsolute, join, relative, sep } from 'node:path';

const packageRoot = dirname(createRequire(import.meta.url).resolve('vitest-proctor/package.json'));

/** `path` as seen from `folder`: empty for the folder itself, and undefined when it lies outside. */
export function pathWithin(folder: string, path: string): string | undefined {
  const inner = relative(folder, path);
  return inner.split(sep)[0] === '..' || isAbsolute(inner) ? undefined : inner;
}

/** A file that ships with the package, whether this code runs from `src/` or from `dist/`. */
export function shippedPath(...parts: string[]): string {
  return join(packageRoot, ...parts);
}

/** A path as the user would type it. */
export function shortPath(path: string): string {
  return (pathWithin(process.cwd(), path) ?? path) || '.';
}
