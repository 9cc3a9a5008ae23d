import { quizProject } from './project.ts';
import { answering, numberOf } from './quiz.ts';
import { refusal } from './server.ts';

/** Each request has a reply of its own, so a stale or misplaced one would show. */
export const bySeed = ({ body }) => `View\u2028${body.seed}.\nAnswer: ${'ABCD'[body.seed % 4]}`;

export const timeless = (rows) => rows.map(({ latency_s: _, ...row }) => row);

/** A project whose run can be sent a signal as its nth request arrives. */
export async function killable(count, env = {}) {
  let trap;
  const run = await quizProject(count, (request) => (trap?.() ? undefined : bySeed(request)), {
    env,
    latency: 2,
  });
  async function killAt(nth, more = {}, signal = 'SIGKILL') {
    const running = run.startVitest(['run', 'evals/gpqa'], more);
    let seen = 0;
    trap = () => ++seen >= nth && (running.child.kill(signal) || true);
    const result = await running.done;
    trap = undefined;
    return result;
  }
  return { ...run, killAt };
}

/** A project whose server can be made wrong, or made to fail some questions, under the same model name. */
export async function changeable(count, options = {}) {
  const model = { right: true, fails: (_n, _request) => false };
  const script = (request) =>
    model.fails(numberOf(request), request) ? refusal(400, 'Odd.') : answering(() => model.right)(request);
  const run = await quizProject(count, script, options);
  const asked = () => run.server.requests.splice(0).length;
  return { ...run, model, asked };
}

export const shard = (run, which, env = {}, name = which.replace('/', '-')) =>
  run.run(env, [`--shard=${which}`, '--reporter=blob', `--outputFile=blobs/${name}.json`]);

export const merge = (run, env = {}, args = []) =>
  run.vitest(['run', '--merge-reports=blobs', ...args], {
    MODEL_ID: '',
    OPENAI_BASE_URL: '',
    EVAL_DATA: '',
    ...env,
  });
