import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { readJson, scratch, serve, writeFiles } from '../support/fixtures.ts';
import { gpqaCsv, serveHub } from '../support/hub.ts';
import { fillLabels } from '../support/labels.ts';
import { exec, pack } from '../support/npm.ts';
import { repository } from '../support/project.ts';
import { answering } from '../support/quiz.ts';

const GUIDES = join(repository, 'docs/guides');
const BLOCK = /(?:Save this as `(.+?)`:\n\n)?```(\w+)\n([\s\S]*?)```/g;

/** The files that the guides say to save, and the commands that they give, in order. */
function listSteps() {
  const text = readdirSync(GUIDES).map((name) => readFileSync(join(GUIDES, name), 'utf8'));
  return Array.from(text.join('\n').matchAll(BLOCK)).flatMap(([, path, language, body]) => {
    if (path) return { files: { [path]: body } };
    if (body.startsWith('correct: judge')) return { scorer: body.trim() };
    return language === 'sh'
      ? body
          .trim()
          .split('\n')
          .map((command) => ({ command }))
      : [];
  });
}

/** Knows the riddles, and repeats the shop's policy, which holds every answer. */
function reply(request) {
  if (request.system.includes('the word Verdict')) return 'It says so.\nVerdict: pass';
  if (request.text.includes('<prompt>')) return '<prompt>Answer with care.</prompt>';
  return /riddle #/.test(request.text) && /sound option/.test(request.text)
    ? answering((n) => n % 4 > 0)(request)
    : request.system || 'OK';
}

test('the guides work as they are written, one after the other, in an empty project', {
  timeout: 900_000,
}, async () => {
  const [server, hub, tarball] = [
    await serve(reply),
    await serveHub({ csv: gpqaCsv(24) }),
    await pack(scratch()),
  ];
  const price = (input) => ({ price: { input, output: 4 * input } });
  const settings = {
    MODEL_ID: 'gpt-5-mini',
    OPENAI_BASE_URL: server.url,
    HF_TOKEN: 'hf_accepted',
    EVAL_MODELS: JSON.stringify({ 'gpt-5': price(1), 'gpt-5-mini': price(0.1) }),
  };
  const dotenv = Object.entries(settings).map((entry) => entry.join('='));
  const root = scratch({ 'package.json': '{ "name": "shop" }', '.env': dotenv.join('\n') });
  const env = {
    HF_ENDPOINT: hub.url,
    XDG_CACHE_HOME: scratch(),
    NO_PROXY: '127.0.0.1',
    NO_COLOR: '1',
    CI: '',
    MODEL_ID: '',
    HF_TOKEN: '',
  };

  const [shell, outputs] = [[], []];
  for (const { files, scorer, command } of listSteps()) {
    if (files) writeFiles(root, files);
    else if (scorer) {
      const task = readFileSync(join(root, 'evals/support.ts'), 'utf8');
      writeFiles(root, {
        'evals/support.ts': task.replace('includes }', 'judge }').replace('correct: includes(),', scorer),
      });
    } else if (/^(export|unset) /.test(command)) shell.push(command);
    // The UI never exits, and has browser tests of its own.
    else if (!command.includes('--ui')) {
      const script = [...shell, command.replace('<path to the tarball>', tarball)].join('\n');
      const {
        code = 0,
        stdout,
        stderr,
      } = await exec(root, 'bash', ['-c', script], env).catch((error) => error);
      expect(code, `${command}\n${stdout}${stderr}`).toBe(Number(/# exits (\d)/.exec(command)?.[1] ?? 0));
      outputs.push(stdout + stderr);
      const sample = /--sample \d+ --out (\S+)/.exec(command)?.[1];
      if (sample) fillLabels(join(root, sample), ({ expected }) => (expected === 'Sunday' ? 'fail' : 'pass'));
    }
  }

  expect(readJson(root, 'evals/agent.baseline.json').slice(-2)).toMatchObject([
    { outcomes: ['correct', 'correct'] },
    { setup: { topology: 'shop' } },
  ]);
  expect(readFileSync(join(root, '.github/workflows/evals.yml'), 'utf8')).toContain('EVALS: evals/agent');
  expect(outputs.join()).toContain('Not shown: gpt-5-mini.');
  expect(outputs.find((output) => /^ judge +\d/m.test(output))).toContain('12 replies reused');
  expect(outputs.join().match(/"status":"completed"/g)).toHaveLength(2);
  expect(outputs.join()).toMatch(/agreement +91\.7% of 12 labels.*accuracy +100\.0%\ncorrected +91\.7%/s);
  expect(readFileSync(join(root, 'results/cases.csv'), 'utf8')).toContain('scores.correct,scores.brief');
});
