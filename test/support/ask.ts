import { gpqa } from '../../src/benchmarks/gpqa/index.ts';
import { rollout } from '../../src/core/rollout.ts';
import { connect } from '../../src/engine/connect.ts';
import { chooseModel } from '../../src/engine/model.ts';
import { planVariants } from '../../src/engine/variants.ts';
import { resolveSettings } from '../../src/options/resolve.ts';
import { encodePrediction } from '../../src/results/codec.ts';
import { scratch, serve } from './fixtures.ts';

const QUESTION = {
  id: 'q',
  domain: 'Physics',
  text: 'Pick the answer below.',
  choices: ['w', 'x', 'y', 'z'],
  answer: 'B',
};

export const POSED = 'Pick the answer below.\n\nA) w\nB) x\nC) y\nD) z';

/**
 * One rollout, in this process, through the real client. Every role's prompt is `I am <role>.`, and each request
 * that the script gets has that `role`.
 */
export async function ask(flags, script, serverOptions = {}) {
  const server = await serve(
    (request, response) =>
      script(
        Object.assign(request, { role: request.system.match(/I am (\w+)\./)?.[1] ?? 'selector' }),
        response,
      ),
    serverOptions,
  );
  const status = { notify: () => {}, progress: () => {} };
  const given = resolveSettings({
    root: scratch(),
    flags: { model: 'scripted', baseUrl: server.url, shuffle: 'none', ...flags },
  });
  const settings = chooseModel(given, status.notify);
  const [plan] = planVariants(gpqa(), settings, status.notify);
  const prompts = Object.fromEntries(Object.keys(plan.prompts).map((role) => [role, `I am ${role}.`]));
  const model = await connect(settings, { status, ledger: { spent: 0 } });
  const { result, trace } = await rollout({ ...plan, prompts }, model, QUESTION).finally(model.close);
  return {
    prediction: encodePrediction(result),
    result,
    trace,
    tally: result.tally,
    requests: server.requests,
    load: server.load,
  };
}

/** A script that gives each role its replies in order, and repeats the last. */
export function inTurn(replies) {
  const used = {};
  return ({ role }) => {
    const lines = [replies[role] ?? `${role} notes`].flat();
    used[role] = (used[role] ?? -1) + 1;
    return lines[Math.min(used[role], lines.length - 1)];
  };
}
