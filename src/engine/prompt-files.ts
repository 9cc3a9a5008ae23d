import { existsSync, readdirSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { SetupError } from '../util/errors.ts';
import { oneLine } from '../util/text.ts';

const MAX_PROMPT_BYTES = 1_000_000;
const NOT_A_PROMPT = /^\.|^readme\b|~$/i;

function readPrompt(path: string): string {
  if (statSync(path).size > MAX_PROMPT_BYTES) {
    throw new SetupError(`The prompt file ${path} is over the limit of 1 MB.`);
  }
  const prompt = readFileSync(path, 'utf8').replaceAll('\r\n', '\n').trim();
  if (prompt.includes('\0'))
    throw new SetupError(`The prompt file ${path} is not UTF-8 text. Save it as UTF-8.`);
  if (!prompt)
    throw new SetupError(
      `The prompt file ${path} is empty. Write a prompt, or delete it to keep the default.`,
    );
  return prompt;
}

/** The prompts that a folder holds for `roles`. A file for none of `knownRoles` is a slip that would go unnoticed. */
export function readPrompts(folder: string, roles: string[], knownRoles?: string[]): Record<string, string> {
  if (!existsSync(folder)) return {};
  const files = readdirSync(folder).filter((name) => !NOT_A_PROMPT.test(name));
  const valid = knownRoles?.map((role) => `${role}.txt`) ?? files;
  const stray = files.find((name) => !valid.includes(name));
  if (stray) {
    throw new SetupError(
      oneLine(`The prompt file ${join(folder, stray)} names no role. Valid names: ${valid.join(', ')}.`),
    );
  }
  const present = roles.filter((role) => files.includes(`${role}.txt`));
  return Object.fromEntries(present.map((role) => [role, readPrompt(join(folder, `${role}.txt`))]));
}
