import { existsSync, readdirSync, renameSync, utimesSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { scratch } from '../../../test/support/fixtures.ts';
import { lockFolder } from './lock.ts';

/** A claim of this process, as if its id had since gone to the process that started us. */
function claimWithReusedId() {
  const folder = scratch();
  lockFolder(folder);
  const [name] = readdirSync(folder);
  const claim = join(folder, name.replace(/\d+$/, process.ppid));
  renameSync(join(folder, name), claim);
  return { folder, claim };
}

test.runIf(existsSync('/proc/self/stat'))('a claim whose process id was reused is stale at once', () => {
  const { folder, claim } = claimWithReusedId();
  lockFolder(folder);
  expect(existsSync(claim)).toBe(false);
});

test('a claim that does not identify its process lasts as long as its heartbeat', () => {
  const { folder, claim } = claimWithReusedId();
  writeFileSync(claim, '');
  expect(() => lockFolder(folder)).toThrow('Another run');
  utimesSync(claim, 0, 0);
  lockFolder(folder);
  expect(existsSync(claim)).toBe(false);
});
