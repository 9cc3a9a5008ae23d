import { existsSync } from 'node:fs';
import { join } from 'node:path';
import type { DataSource } from '../../core/task.ts';
import type { ReadOptions } from '../../tasks/data/entry.ts';
import { notifyOfDamage, saveToCache } from '../../tasks/data/hub-cache.ts';
import { downloadFromHub, findToken, HubFault, TOKENS_PAGE } from '../../tasks/data/hub-download.ts';
import { parseQuestions, type QuestionFile, readQuestions } from '../../tasks/data/read.ts';
import { errorMessage, SetupError } from '../../util/errors.ts';
import { oneLine } from '../../util/text.ts';

const REPOSITORY = 'Idavidrein/gpqa';
const REVISION = '633f5ee89ab8ad4522a9f850766b73f62147ffdd';
const TERMS_PAGE = `https://huggingface.co/datasets/${REPOSITORY}`;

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

function requireToken(hub: DataSource['hub']): { token: string; from: string } {
  const { token, from, fault } = findToken(hub);
  if (fault) throw badToken(fault);
  if (token) return { token, from };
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

async function downloadSet(path: string, source: DataSource): Promise<Uint8Array> {
  if (source.hub.offline) {
    throw errorWithSteps(
      'Cannot download GPQA: HF_HUB_OFFLINE is set, and the cache has no copy.',
      'Unset it for one run. After one download, GPQA works offline.',
    );
  }
  const { token, from } = requireToken(source.hub);
  try {
    return await downloadFromHub({ repository: REPOSITORY, revision: REVISION, path }, token, source);
  } catch (error) {
    if (!(error instanceof HubFault)) throw error;
    if (error.status === 401) {
      const { host } = new URL(source.hub.endpoint);
      throw badToken(`${host} rejected the Hugging Face token in ${from} (401).`);
    }
    if (error.status !== 403) throw Object.assign(unavailable(error.message), { cause: error.cause });
    throw errorWithSteps(
      `The Hugging Face token in ${from} has no access to GPQA (403).`,
      `With the token's account, accept the terms at ${TERMS_PAGE}`,
      `If the token is fine-grained, let it read public gated repositories at ${TOKENS_PAGE}`,
    );
  }
}

/** From the cache if it is there, which needs neither token nor network. */
export async function loadFromHub(
  set: string,
  reading: ReadOptions,
  source: DataSource,
): Promise<QuestionFile> {
  const file = `${set}.csv`;
  const folder = join(source.cacheHome, 'gpqa');
  const cached = { label: set, folder, path: join(folder, REVISION, file) };
  if (existsSync(cached.path)) {
    try {
      return await readQuestions(cached.path, reading);
    } catch {
      notifyOfDamage(cached, source.notify);
    }
  }

  const bytes = await downloadSet(file, source);
  const parsed = await parseQuestions(bytes, file, reading).catch((error) => {
    throw unavailable(`the hub sent something else (${errorMessage(error)})`);
  });
  saveToCache(cached, bytes, source.notify);
  return parsed;
}
