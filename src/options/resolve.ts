import { resolve } from 'node:path';
import { z } from 'zod';
import { SetupError } from '../util/errors.ts';
import { parseJson } from '../util/files.ts';
import { oneLine } from '../util/text.ts';
import { checkEnvFile, readVariables, type Variables } from './environment.ts';
import { DEFAULTS, OPTIONS, type OptionName, type Options } from './schema.ts';

/** Options by name, not yet checked. A flag's value may still be text. */
export type OptionLayer = Readonly<Record<string, unknown>>;

export interface Settings {
  options: Options;
  /** For each option that the user set, the name that it was set under. */
  setBy: Partial<Record<OptionName, string>>;
  /** Sentences about each model or URL from code that a variable has displaced. */
  overrides?: string[];
  variables: Variables;
  /** Relative paths start here. */
  root: string;
}

const PATHS = ['prompts', 'outDir', 'out', 'cache', 'baseline'] as const;
/** These can hold a key, so a message never quotes them. */
const UNQUOTED: OptionName[] = ['baseUrl', 'extraBody', 'models'];
const MODEL_CHOICES: OptionName[] = ['model', 'models', 'roleModels', 'baseUrl'];

/** What a piece of text could stand for, since variables and flags carry nothing else. */
function listInterpretations(value: unknown): unknown[] {
  if (typeof value !== 'string' || !value.trim()) return [value];
  const meanings = [Number(value), z.stringbool().safeParse(value).data, parseJson(value)];
  return [value, ...meanings.filter((meaning) => meaning !== undefined && meaning !== null)];
}

/** A flag's, variable's or option's value as its schema takes it. A secret one is never quoted. */
export function checkValue<T>(
  schema: z.ZodType<T>,
  label: string,
  value: unknown,
  { secret = false } = {},
): T {
  const results = listInterpretations(value).map((reading) => schema.safeParse(reading));
  const accepted = results.find(({ success }) => success);
  if (accepted?.success) return accepted.data;
  const quotable = !(value instanceof Object) && value !== null && !secret;
  const given = quotable ? `, not "${oneLine(String(value)).slice(0, 60)}"` : '';
  // Text that holds JSON is blamed for the field that is wrong, rather than for being text.
  const issues = results.map(({ error }) => error?.issues[0]);
  const inner = /models$/i.test(label) ? issues.find((issue) => issue?.path.length) : undefined;
  throw new SetupError(
    inner
      ? oneLine(`${inner.path.join('.')} in ${label} must be ${inner.message}.`)
      : `${label} must be ${issues[0]?.message}${given}.`,
    'INVALID_OPTION',
  );
}

function refuseUnknown(names: string[], known: string[], kind: string): void {
  const unknown = names.find((name) => !known.includes(name));
  if (!unknown) return;
  const stem = (name: string): string =>
    name
      .toLowerCase()
      .replace(/^eval_|_/g, '')
      .slice(0, 4);
  const near = known.filter((name) => stem(name) === stem(unknown));
  const hint =
    near.length > 0 ? `Did you mean ${near.join(' or ')}?` : '`npx proctor run --help` lists them all.';
  throw new SetupError(`${oneLine(unknown)} is not ${kind} of vitest-proctor. ${hint}`, 'INVALID_OPTION');
}

/** The `outDir` that a command was given. It is read without any check, for use after a check has failed. */
export function findOutDir(root: string, flags: OptionLayer, ...code: OptionLayer[]): string | undefined {
  const layers = [flags, { outDir: readVariables(root).EVAL_OUT_DIR }, ...code];
  const outDir = layers
    .map((layer) => layer.outDir)
    .find((value) => typeof value === 'string' && value.trim());
  return outDir ? resolve(root, String(outDir).trim()) : undefined;
}

/** Flags win over variables, and those over `code`, whose layers go from the strongest to the weakest. */
export function resolveSettings({
  root,
  flags = {},
  code = [],
  restored,
}: {
  root: string;
  flags?: OptionLayer;
  code?: OptionLayer[];
  /** Variables to read in place of the process's. */
  restored?: Variables;
}): Settings {
  checkEnvFile(root);
  const variables = readVariables(root, restored);
  const ours = Object.keys(variables).filter((name) => name.startsWith('EVAL_'));
  refuseUnknown(
    ours,
    OPTIONS.flatMap((entry) => entry.variables.slice(0, 1)),
    'a variable',
  );
  refuseUnknown(
    code.flatMap(Object.keys),
    OPTIONS.map(({ name }) => name),
    'an option',
  );

  const options: Options = { ...DEFAULTS, quiet: /^(warn|error|critical)/i.test(variables.LOG_LEVEL ?? '') };
  const setBy: Settings['setBy'] = {};
  const overrides: string[] = [];
  for (const entry of OPTIONS) {
    const { name } = entry;
    const candidates = [
      { label: entry.flag, value: flags[name] },
      ...entry.variables.map((label) => ({ label, value: variables[label] })),
      ...code.map((layer) => ({ label: name, value: layer[name] })),
    ];
    const strongest = candidates.find(({ value }) => value !== undefined);
    if (!strongest) continue;
    const secret = UNQUOTED.includes(name);
    Object.assign(options, {
      [name]: checkValue(entry.schema, strongest.label, strongest.value, { secret }),
    });
    setBy[name] = strongest.label;
    const inCode =
      MODEL_CHOICES.includes(name) && candidates.find(({ label, value }) => label === name && value);
    const isDisplaced =
      inCode &&
      entry.variables.includes(strongest.label) &&
      JSON.stringify(entry.schema.safeParse(inCode.value).data) !== JSON.stringify(options[name]);
    if (isDisplaced) overrides.push(`${strongest.label} overrides the ${name} that is set in code.`);
  }
  for (const name of PATHS) options[name] &&= resolve(root, options[name]);
  return { options, setBy, overrides, variables, root };
}

/** The values of the variables that hold a key, and the password of each that holds a URL. */
export function listSecrets({ variables, options }: Settings): string[] {
  const named = Object.values(options.models ?? {}).map(({ apiKeyEnv }) => apiKeyEnv);
  return Object.entries(variables).flatMap(([name, value = '']) =>
    (/(KEY|TOKEN|SECRET|PASSWORD)$/i.test(name) || named.includes(name)) && value.length >= 8
      ? [value]
      : (/^[\w+:]+\/\/[^\s:/@]*(:[^\s/@]+@)/.exec(value)?.[1] ?? []),
  );
}
