import { readFileSync } from 'node:fs';
import { join, posix } from 'node:path';
import { globSync } from 'tinyglobby';
import { expect, test } from 'vitest';
import { repository } from './support/project.ts';

/** These tie a folder to a runner or a provider, so the map must name them too. */
const MAPPED_PACKAGES = /^(vitest|vite|openai)(?=\/|$)/;

const files = globSync(['{src,reporters}/**/*.ts', '!**/*.{test,fixture}.ts'], { cwd: repository });

/** What each file imports, types and dynamic imports included: paths from the repository, and packages. */
const imports = new Map(
  files.map((file) => {
    const source = readFileSync(join(repository, file), 'utf8');
    const named = source.matchAll(/(?:^(?:import|export|\})[^'\n]*from |^import |\bimport\()'([^']+)'/gm);
    return [file, Array.from(named, ([, to]) => (to[0] === '.' ? posix.join(posix.dirname(file), to) : to))];
  }),
);

/** The table in the contributing page: each folder, and what it may import. */
function readMap() {
  const page = readFileSync(join(repository, 'docs/contributing.md'), 'utf8');
  const rows = page.matchAll(/^\| `(src(?:\/\w+)?|reporters)` \|.*\|(.*)\|$/gm);
  return new Map(
    Array.from(rows, ([, folder, allowed]) => [folder, allowed.match(/(?<=`)[\w/]+(?=`)/g) ?? []]),
  );
}

const toMappedFolder = (file) => /^(reporters|src(\/[^/]+(?=\/))?)/.exec(file)[0];

/** One circle of the graph, or undefined when it has none. */
function findCircle(graph) {
  const cleared = new Set();
  function visit(path) {
    const node = path.at(-1);
    if (path.indexOf(node) < path.length - 1) return path.slice(path.indexOf(node));
    if (cleared.has(node)) return undefined;
    for (const next of graph.get(node) ?? []) {
      const circle = visit([...path, next]);
      if (circle) return circle;
    }
    cleared.add(node);
  }
  return [...graph.keys()].map((node) => visit([node])).find(Boolean);
}

test('each folder imports what the map says, and the map has every folder', () => {
  const found = new Map(files.map((file) => [toMappedFolder(file), new Set()]));
  for (const [file, targets] of imports) {
    const folder = toMappedFolder(file);
    for (const target of targets) {
      const other = imports.has(target) ? toMappedFolder(target) : MAPPED_PACKAGES.exec(target)?.[0];
      if (other && other !== folder) found.get(folder).add(other);
    }
  }
  const shared = ['src/util', 'src/core'];
  const toRow = ([folder, names]) => [folder, [...names].filter((name) => !shared.includes(name)).sort()];
  expect(Object.fromEntries([...found].map(toRow))).toEqual(Object.fromEntries([...readMap()].map(toRow)));
});

test('no files form a circle', () => {
  expect(findCircle(imports)).toBeUndefined();
});

test('no folders form a circle, subfolders included', () => {
  const graph = new Map(files.map((file) => [posix.dirname(file), new Set()]));
  for (const [file, targets] of imports) {
    for (const target of targets.filter((path) => imports.has(path)))
      if (posix.dirname(target) !== posix.dirname(file))
        graph.get(posix.dirname(file)).add(posix.dirname(target));
  }
  expect(findCircle(graph)).toBeUndefined();
});
