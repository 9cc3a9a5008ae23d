import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { buffer } from 'node:stream/consumers';
import type { DataSource } from '../../core/task.ts';
import { errorMessage, SetupError } from '../../util/errors.ts';
import { ignoreInGit, writeAtomically } from '../../util/files.ts';
import { download, HttpStatusError } from '../../util/http.ts';
import { oneLine } from '../../util/text.ts';
import { parseQuestions, type QuestionFile, readQuestions } from '../multiple-choice/read.ts';

const REPOSITORY = 'Idavidrein/gpqa';
const REVISION = '633f5ee89ab8ad4522a9f850766b73f62147ffdd';
const TERMS_PAGE = `https://huggingface.co/datasets/${REPOSITORY}`;
const TOKENS_PAGE = 'https://huggingface.co/settings/tokens';

function errorWithSteps(cause: string, ...steps: string[]): SetupError {
  const lines = steps.map((step, index) => `  ${index + 1}. ${step}`);
  const otherwise =
    'Or set EVAL_DATA=sample to run the sample questions, or EVAL_DATA=<file> for a local copy.';
  return new SetupError([oneLine(cause), ...lines, otherwise].join('\n'), 'DOWNLOAD_FAILED');
}

function badToken(cause: string): SetupError {
  return errorWithSteps(
    cause,
    `Create a read token at ${TOKENS_PAGE}`,
    'Set HF_TOKEN to it, or run `hf auth login` again.',
  );
}

function findToken({ token, tokenFile }: DataSource['hub']): { token: string; from: string } {
  if (token?.trim()) return { token: token.trim(), from: 'the environment' };
  let saved = '';
  try {
    if (existsSync(tokenFile)) saved = readFileSync(tokenFile, 'utf8').trim();
  } catch (error) {
    throw badToken(`Cannot read the Hugging Face token in ${tokenFile}: ${errorMessage(error)}.`);
  }
  if (saved) return { token: saved, from: tokenFile };
  throw errorWithSteps(
    'GPQA is a gated dataset, and no Hugging Face token was found.',
    `Sign in and accept its terms at ${TERMS_PAGE}`,
    `Create a read token at ${TOKENS_PAGE}`,
    'Set HF_TOKEN to it, or run `hf auth login`.',
  );
}

function unavailable(cause: string): SetupError {
  return errorWithSteps(
    `Cannot download GPQA: ${cause}.`,
    'Check the network, and HF_ENDPOINT if you have set it.',
    'Run the command again. After one download, GPQA works offline.',
  );
}

async function downloadSet(file: string, hub: DataSource['hub']): Promise<Uint8Array> {
  const { token, from } = findToken(hub);
  if (!/^[!-~]+$/.test(token))
    throw badToken(`The Hugging Face token in ${from} has a character that no token has.`);
  if (!/^https?:\/\//i.test(hub.endpoint) || !URL.canParse(hub.endpoint)) {
    throw unavailable('HF_ENDPOINT is not an http or https URL');
  }
  const { host } = new URL(hub.endpoint);
  try {
    const url = `${hub.endpoint}/datasets/${REPOSITORY}/resolve/${REVISION}/${file}`;
    return await buffer(download(url, { headers: { authorization: `Bearer ${token}` } }));
  } catch (error) {
    if (!(error instanceof HttpStatusError)) {
      const reason = (error as NodeJS.ErrnoException).code ?? errorMessage(error);
      throw Object.assign(unavailable(`${host} is unreachable (${reason})`), { cause: error });
    }
    if (error.status === 401) throw badToken(`${host} rejected the Hugging Face token in ${from} (401).`);
    if (error.status !== 403) throw unavailable(`${host} answered ${error.status} for ${file}`);
    throw errorWithSteps(
      `The Hugging Face token in ${from} has no access to GPQA (403).`,
      `With the token's account, accept the terms at ${TERMS_PAGE}`,
      `If the token is fine-grained, let it read public gated repositories at ${TOKENS_PAGE}`,
    );
  }
}

/** From the cache if it is there, which needs neither token nor network. */
export async function loadFromHub({
  data,
  shuffle,
  hub,
  cacheHome,
  notify,
}: DataSource): Promise<QuestionFile> {
  const file = `${data}.csv`;
  const folder = join(cacheHome, 'gpqa');
  const cached = join(folder, REVISION, file);
  if (existsSync(cached)) {
    try {
      return await readQuestions(cached, shuffle);
    } catch {
      notify(`${data}: the cached copy is damaged, so it has to be downloaded again.`);
    }
  }

  const bytes = await downloadSet(file, hub);
  const parsed = await parseQuestions(bytes, file, shuffle).catch((error) => {
    throw unavailable(`the hub sent something else (${errorMessage(error)})`);
  });
  try {
    ignoreInGit(folder);
    writeAtomically(cached, new TextDecoder().decode(bytes));
  } catch {
    notify(oneLine(`${data}: cannot write to ${folder}, so the next run will download it again.`));
  }
  return parsed;
}
