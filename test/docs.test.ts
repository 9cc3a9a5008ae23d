import { existsSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { globSync } from 'tinyglobby';
import { expect, test } from 'vitest';
import { repository } from './support/project.ts';

const readProse = (path) => readFileSync(path, 'utf8').replace(/```[\s\S]*?```/g, '');

/** As GitHub makes them. */
const listAnchors = (path) =>
  Array.from(readProse(path).matchAll(/^#+ (.*)/gm), ([, heading]) =>
    heading
      .toLowerCase()
      .replace(/[^\w -]/g, '')
      .replaceAll(' ', '-'),
  );

test('every link in the manual leads to a file, and to a heading there', () => {
  const pages = globSync(['README.md', 'docs/**/*.md', 'examples/*.md', 'benchmarks/**/*.md'], {
    cwd: repository,
    absolute: true,
  });
  const links = pages.flatMap((page) =>
    Array.from(readProse(page).matchAll(/\]\((?!https?:)([^)#]*)#?([^)]*)\)/g), ([, path, anchor]) => ({
      page,
      target: path ? join(dirname(page), path) : page,
      anchor,
    })),
  );
  expect(links.length).toBeGreaterThan(100);
  expect(
    links.filter(
      ({ target, anchor }) => !existsSync(target) || (anchor && !listAnchors(target).includes(anchor)),
    ),
  ).toEqual([]);
});
