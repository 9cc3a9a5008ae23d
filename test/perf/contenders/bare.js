import { expect, test } from 'vitest';
import { ask, rows } from './ask.js';

for (const row of rows) {
  test.concurrent(row.id, async () => expect((await ask(row)).letter).toBe(row.answer));
}
