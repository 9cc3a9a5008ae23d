import { readFileSync } from 'node:fs';
import fc from 'fast-check';
import { beforeEach, expect, test, vi } from 'vitest';
import { scratch } from '../../test/support/fixtures.ts';
import { resolveSettings } from './resolve.ts';
import { DEFAULTS, OPTIONS } from './schema.ts';

beforeEach(() => {
  for (const name of OPTIONS.flatMap(({ variables }) => variables)) vi.stubEnv(name, undefined);
  return vi.unstubAllEnvs;
});

const resolved = (dotenv, layers = {}) =>
  resolveSettings({ root: scratch({ '.env': dotenv }), ...layers }).options;

test('a flag beats a variable, which beats .env and code; an empty variable is unset', () => {
  vi.stubEnv('EVAL_LIMIT', '2');
  vi.stubEnv('EVAL_OFFSET', '2');
  vi.stubEnv('EVAL_ROUNDS', ' ');
  const options = resolved('EVAL_OFFSET=3\nEVAL_ROUNDS=3', {
    flags: { limit: '1' },
    code: [
      { rounds: 4, seed: 4 },
      { seed: 5, repeats: 5 },
    ],
  });
  expect(options).toMatchObject({ limit: 1, offset: 2, rounds: 3, seed: 4, repeats: 5 });
});

test('.env reads the same as Windows or a shell user saves it', () => {
  expect(resolved('\ufeffMODEL_ID="007"\r\n\r\n# a note\r\nexport EVAL_REDACT=Yes\r\n')).toMatchObject({
    model: ['007'],
    redact: true,
  });
});

test.for([
  ['EVAL_FRESH=0', { fresh: false }],
  ['EVAL_TEAM_SIZE=8', { teamSize: 8 }],
  ['EVAL_ONLY=1, 2', { only: ['1', '2'] }],
  ['EVAL_MIN_ACCURACY=.5', { minAccuracy: 0.5 }],
  ['EVAL_TOPOLOGY=single, independent,single', { topology: ['single', 'independent'] }],
  ['EVAL_EXTRA_BODY={"top_k":5}', { extraBody: { top_k: 5 } }],
  ['LOG_LEVEL=WARNING', { quiet: true }],
])('%s', ([line, options]) => {
  expect(resolved(line)).toMatchObject(options);
});

test('a percentage is exactly the rate that it stands for', () => {
  const root = scratch();
  const property = fc.property(fc.integer({ min: 0, max: 1000 }), (tenths) => {
    expect(resolveSettings({ root, flags: { minAccuracy: `${tenths / 10}%` } }).options.minAccuracy).toBe(
      tenths / 1000,
    );
  });
  fc.assert(property, { seed: 1 });
});

test.for([
  'EVAL_MIN_ACCURACY=101%',
  'EVAL_MAX_DROP=0,5',
  'EVAL_LIMIT=1.5',
  'EVAL_CONCURRENCY=0',
  'EVAL_REDACT=maybe',
  'EVAL_EXTRA_BODY=[1]',
  'EVAL_TOPOLOGY=,',
  'EVAL_SEED=NaN',
  'TASK_MODEL_TOP_P=2',
])('%s is refused by name, with what it must be', (line) => {
  expect(() => resolved(line)).toThrow(new RegExp(`^${line.split('=')[0]} must be (a|one|true) [^\\n]*$`));
});

test('a bad URL is not quoted, since it may hold a key', () => {
  expect(() => resolved('OPENAI_BASE_URL=user:secret@host')).toThrow(
    /^(?!.*secret)OPENAI_BASE_URL must be an http/,
  );
});

test('a misspelt option in code is refused', () => {
  expect(() => resolved('', { code: [{ minAcuracy: 0.5 }] })).toThrow(
    /minAcuracy is not an option.*minAccuracy/,
  );
});

test('docs/reference/options.md has the row of every option, and no other', () => {
  const code = (text) => `\`${text}\``;
  const rows = OPTIONS.map(({ name, also, help }) => {
    const aliases = also.length > 0 ? ` (also ${also.map(code).join(', ')})` : '';
    return `| ${code(name)}${aliases} | ${DEFAULTS[name] === undefined ? '' : code(DEFAULTS[name])} | ${help} |`;
  });
  const page = readFileSync(new URL('../../docs/reference/options.md', import.meta.url), 'utf8');
  expect(page.split('|---|---|---|\n')[1].split('\n\n')[0]).toBe(rows.join('\n'));
});
