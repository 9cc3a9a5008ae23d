import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import { deriveSeed } from '../../src/util/hash.ts';
import { serve } from './fixtures.ts';
import { project, repository } from './project.ts';
import { numberOf, quiz, rightLetter, wrongLetter } from './quiz.ts';

/** The one piece of advice that helps, and only in one role's prompt. */
export const ADVICE = 'Check the units first.';
const ADVICES = [ADVICE, 'Stay calm.', 'Write neatly.'];
/** What a role that took the advice writes, for its teammates to read. */
const FINDING = 'The units settle it.';

const usually = (n) => n % 5 < 2;
const nearlyAlways = (n) => n % 10 !== 9;

export const seedPrompt = (family, role) =>
  readFileSync(join(repository, 'prompts', family, 'gpqa', `${role}.txt`), 'utf8').trim();

/** Whether a request to the task server is part of a rollout, rather than a probe or a question to the judge. */
export const inRollout = ({ body }) => body.max_tokens === 32768 || body.max_completion_tokens === 32768;

function manage(request) {
  const worker = ['analyzer_worker', 'solver_worker'].find(
    (role) => !request.text.includes(`--- ${role} ---`),
  );
  const name = `delegate_to_${worker}`;
  const call = {
    id: `call_${worker}`,
    type: 'function',
    function: { name, arguments: '{"instructions":"Go."}' },
  };
  const message = { role: 'assistant', content: null, tool_calls: [call] };
  return worker && { body: { choices: [{ index: 0, message, finish_reason: 'tool_calls' }] } };
}

/**
 * A task model that is right on 40% of the quiz, and on 90% once the prompt that starts as `target` holds the advice.
 * With no target nothing helps, and `noisy` makes each prompt right on a different 40%.
 */
export function plantedModel({ target = undefined, noisy = false } = {}) {
  return (request) => {
    const { system, text, body } = request;
    if (text.includes('Reply with one number')) {
      return text.match(/<output>.*<\/output>/s)[0].includes(FINDING) ? '0.9' : 'Score: 5';
    }
    const delegating = body.tools?.some((tool) => tool.function.name.startsWith('delegate_to_'));
    const delegation = delegating && manage(request);
    if (delegation) return delegation;
    const informed = (target && system.includes(target) && system.includes(ADVICE)) || text.includes(FINDING);
    const n = numberOf(request);
    const right = informed ? nearlyAlways(n) : usually(noisy ? deriveSeed(system, n) : n);
    const letter = (right ? rightLetter : wrongLetter)(request);
    return `${informed ? FINDING : 'Weighed each one.'}\nAnswer: ${letter}${delegating ? '\nTERMINATE' : ''}`;
  };
}

/** A reflection model that appends advice at random, knowing neither which one helps nor where. */
export function reflecting({ text, body }) {
  if (text.includes('<output_A>')) {
    const [a, b] = text.split('<output_B>').map((half) => half.includes(FINDING));
    return b && !a ? 'B' : 'A';
  }
  const current = text.match(/<current>\n(.*?)\n<\/current>/s)?.[1];
  if (!current) return 'Noted.';
  const draw = deriveSeed(text, body.seed ?? 0);
  const prompt = (offset) =>
    [current, ...ADVICES.toSpliced((draw + offset) % ADVICES.length, 1), `(Draft ${draw}.)`].join('\n');
  // Fewer than were asked for, and in either form.
  if (text.includes('different whole prompts'))
    return `<prompt>${prompt(0)}</prompt>\n<prompt>${prompt(1)}</prompt>`;
  return draw % 2 ? `Here it is.\n<prompt>\n${prompt(0)}\n</prompt>` : `\`\`\`text\n${prompt(0)}\n\`\`\``;
}

/** A project with a quiz, a task server and a reflection server. `optimize` takes flags as one string. */
export async function workshop(taskScript, { reflection = reflecting, questions = 198, latency = 0 } = {}) {
  const [task, reflector] = [await serve(taskScript, { latency }), await serve(reflection)];
  const env = {
    OPENAI_BASE_URL: task.url,
    MODEL_ID: 'qwen',
    EVAL_DATA: 'quiz.jsonl',
    REFLECTION_MODEL_BASE_URL: reflector.url,
  };
  const place = project({ 'quiz.jsonl': quiz(questions) }, env);
  const argsOf = (flags) => [
    'optimize',
    ...(flags.includes('--out') ? [] : ['--out', 'job']),
    ...flags.split(' '),
  ];
  return {
    ...place,
    task,
    reflector,
    optimize: (flags, more = {}) => place.proctor(argsOf(flags), more),
    startOptimize: (flags) => place.startProctor(argsOf(flags), {}),
    read: (name, folder = 'job') => JSON.parse(readFileSync(place.path(folder, name), 'utf8')),
  };
}

/** A quick job that finds a gain: a single agent, 40 questions and a small budget. */
export const planted = plantedModel({ target: seedPrompt('single', 'solver') });
export const small = (script = planted, options = {}) => workshop(script, { questions: 40, ...options });
export const GEPA = '--method gepa --budget 60';

/** A whole job, which must find the gain that was planted in one role's prompt. */
export async function expectPlantedGain(method, topology, role) {
  const shop = await workshop(plantedModel({ target: seedPrompt(topology, role) }));
  const small = topology === 'decentralized' ? ' --budget 100' : '';
  const { code, stdout, stderr } = await shop.optimize(`--method ${method} --topology ${topology}${small}`);

  expect(code, stderr).toBe(0);
  const summary = JSON.parse(stdout);
  expect(summary).toMatchObject({
    status: 'completed',
    valid_for_aggregation: true,
    fallback_reason: null,
  });
  expect(summary.delta_pp).toBeGreaterThan(40);
  expect(summary.delta_pp_ci95[0]).toBeGreaterThan(25);
  expect(stderr).toContain('A significant gain');
  expect(shop.read('selection.json').deployed_bundle.roles[role]).toContain(ADVICE);
  const { budget } = shop.read('optimization.json');
  expect(budget.charged).toBeLessThanOrEqual(budget.maximum);
}
