import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { onTestFinished } from 'vitest';

const INCORRECT = [1, 2, 3].map((n) => `Incorrect Answer ${n}`);
const ANSWERS = ['Correct Answer', ...INCORRECT];
const MINUTES = 'Self-reported time (minutes)';
const JUDGED = ['Probability Correct', 'Manual Correctness Adjustment'];
const EXPERT = [
  'Feedback',
  'Validator Revision Suggestion',
  'Is First Validation',
  'Post hoc agreement',
  'Sufficient Expertise?',
  'Understand the question?',
  'Question Difficulty',
  'Validator Answered Correctly',
  MINUTES,
  ...JUDGED,
  'Expert Validator',
];
const NON_EXPERT = [
  'Feedback',
  'Validator Answered Correctly',
  'Explanation',
  MINUTES,
  'Websites visited',
  ...JUDGED,
  'Non-Expert Validator',
];

/** The 78 columns of GPQA's files, in their order. */
export const GPQA_COLUMNS = [
  ...['Question', ...ANSWERS, 'Explanation'].map((name) => `Pre-Revision ${name}`),
  'Self-reported question-writing time (minutes)',
  'Question',
  ...ANSWERS,
  'Explanation',
  'Revision Comments (from Question Writer)',
  'Subdomain',
  "Writer's Difficulty Estimate",
  ...['Question', 'Explanation', ...ANSWERS].map((name) => `Extra Revised ${name}`),
  'Non-Expert Validator Accuracy',
  'Majority Non-Expert Vals Incorrect',
  'Expert Validator Accuracy',
  'Record ID',
  'High-level domain',
  'Question Writer',
  ...[1, 2].flatMap((n) => EXPERT.map((name) => `${name}_EV_${n}`)),
  ...[1, 2, 3].flatMap((n) => NON_EXPERT.map((name) => `${name}_NEV_${n}`)),
  'Expert Validator Disagreement Category',
  'Canary String',
];

export const csvOf = (rows, separator = ',') =>
  rows
    .map(
      (row) =>
        `${row.map((cell) => (/[",;\t\n]/.test(cell) ? `"${cell.replaceAll('"', '""')}"` : cell)).join(separator)}\n`,
    )
    .join('');

/** Made-up questions in GPQA's layout, worded like those of `quiz`, so that `answering` can script them. */
export function gpqaCsv(count) {
  const rows = Array.from({ length: count }, (_, n) => {
    const cells = {
      Question: `Think "hard", please.\nWhich option is the sound one for riddle #${n}?\n`,
      'Correct Answer': `sound option ${n}\n`,
      'Incorrect Answer 1': `first decoy ${n}`,
      'Incorrect Answer 2': ` second decoy ${n}`,
      'Incorrect Answer 3': `third decoy ${n}`,
      'Record ID': `rec${String(n).padStart(14, '0')}`,
      'High-level domain': ['Physics', 'Chemistry', 'Biology'][n % 3],
    };
    return GPQA_COLUMNS.map(
      (name) => cells[name] ?? (name.startsWith('Extra') && n % 2 ? '' : `some ${name}`),
    );
  });
  return csvOf([GPQA_COLUMNS, ...rows]);
}

/** A server on loopback that closes with the test, and records its requests. */
async function listen(handle) {
  const requests = [];
  const server = createServer(({ url, headers }, response) => {
    requests.push({ url, headers });
    handle({ url, headers }, response);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  const close = () => {
    server.closeAllConnections();
    return new Promise<void>((resolve) => server.close(() => resolve()));
  };
  onTestFinished(close);
  return { url, requests, close };
}

/**
 * A hub of public files, keyed by `<owner>/<name>/resolve/<revision>/<path>`, and of listings, keyed by
 * `/api/datasets/<owner>/<name>/tree/<revision>/<folder>`. A file is its content, or a function
 * of the response and the request's headers.
 */
export async function servePublicHub(files) {
  const hub = await listen(({ url, headers }, response) => {
    const file = files[url.replace(/^\/datasets\//, '')];
    if (typeof file === 'function') file(response, headers);
    else response.writeHead(file === undefined ? 404 : 200).end(file);
  });
  return { ...hub, env: { HF_ENDPOINT: hub.url } };
}

/**
 * A gated hub on loopback that closes with the test. `token` has accepted the terms, `hf_no_terms` has not,
 * and any other is unknown. `respond(response)` takes the place of the file.
 */
export async function serveHub({ csv = gpqaCsv(6), token = 'hf_accepted', respond = undefined } = {}) {
  const hub = await listen(({ url, headers }, response) => {
    if (headers.authorization !== `Bearer ${token}`) {
      const status = headers.authorization === 'Bearer hf_no_terms' ? 403 : 401;
      response
        .writeHead(status, { 'x-error-code': 'GatedRepo' })
        .end(`No access for ${headers.authorization}`);
    } else if (respond) respond(response);
    else if (
      /^\/datasets\/Idavidrein\/gpqa\/resolve\/[0-9a-f]{40}\/gpqa_(diamond|main|extended)\.csv$/.test(url)
    ) {
      response.end(csv);
    } else response.writeHead(404, { 'x-error-code': 'EntryNotFound' }).end();
  });
  return { ...hub, token, env: { HF_ENDPOINT: hub.url, HF_TOKEN: token } };
}
