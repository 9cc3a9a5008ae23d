import { rmSync } from 'node:fs';
import { cpus } from 'node:os';
import { join } from 'node:path';
import seedrandom from 'seedrandom';
import { CONCURRENCY, completion, install, measure } from './harness.js';
import { streaming } from './streams.js';

// Whole processes against a scripted loopback server, with the journal and traces on. Name sections to run only those.

const VITEST = ['node_modules/vitest/vitest.mjs', 'run'];
const OURS = [...VITEST, 'evals/gpqa'];
const WORKLOADS = [
  { count: 198, latency: 200 },
  { count: 1980, latency: 0 },
];
const root = install();

const median = (values) => values.toSorted((a, b) => a - b)[Math.floor(values.length / 2)];
const report = (label, value, target) =>
  console.log(`${label.padEnd(58)}${value.padStart(10)}  ${target ?? ''}`);
const megabytes = ({ output }) => Math.round(/peak kB (\d+)/.exec(output)[1] / 1024);
const ratio = (a, b) => `${(a / b).toFixed(2)}x`;

/** Answers each question's first request with a call of this tool. */
function calling(name, args) {
  const tool_calls = [{ id: 'call', type: 'function', function: { name, arguments: JSON.stringify(args) } }];
  return ({ body }) => (body.includes('"role":"tool"') ? undefined : { body: completion({ tool_calls }) });
}

/** A run that lost a question, or that we refused, must not pass as a quick one. */
async function checked(args, workload) {
  const result = await measure(root, args, workload);
  const answered = new Set(
    result.requests.filter(({ status }) => status === 200).map(({ question }) => question),
  );
  if (
    answered.size !== (workload.asked ?? workload.count ?? 0) ||
    (workload.requests && result.requests.length !== workload.requests) ||
    (!args.includes('-c') && result.code !== 0)
  ) {
    throw new Error(`${args.join(' ')} answered ${answered.size} questions:\n${result.output.slice(-2000)}`);
  }
  return result;
}

/** Median seconds of five for each `[args, workload]`, taken in turns so that drift hits all alike. */
async function race(...entries) {
  const times = entries.map(() => []);
  for (let round = 0; round < 5; round++) {
    for (const [index, [args, workload]] of entries.entries())
      times[index].push((await checked(args, workload)).seconds);
  }
  return times.map(median);
}

const sections = {
  async peers() {
    const contenders = {
      'bare Vitest': [...VITEST, '-c', 'bare.config.js'],
      'vitest-proctor': OURS,
      runEval: ['run-eval.js'],
      'vitest-evals, with expect': [...VITEST, '-c', 'peer-expect.config.js'],
      'vitest-evals, with a judge': [...VITEST, '-c', 'peer.config.js'],
    };
    for (const workload of WORKLOADS) {
      const times = await race(...Object.values(contenders).map((args) => [args, workload]));
      const targets = { 'vitest-proctor': 'at most 1.1', runEval: workload.latency ? '' : 'at most 0.75' };
      console.log(`${workload.count} questions at ${workload.latency} ms, over bare Vitest's time`);
      for (const [index, name] of Object.keys(contenders).entries())
        report(`  ${name} (${times[index].toFixed(2)} s)`, ratio(times[index], times[0]), targets[name]);
    }
  },

  async agent() {
    const respond = calling('find_order', { id: 'A-101' });
    console.log("An AI SDK agent that calls one tool, over bare Vitest's time");
    for (const { count, latency } of WORKLOADS) {
      const workload = { count, latency, respond, requests: 2 * count };
      const [bare, ours] = await race(
        [[...VITEST, '-c', 'bare-agent.config.js'], workload],
        [[...VITEST, 'agent.eval.js'], workload],
      );
      report(
        `  ${count} questions at ${latency} ms (${ours.toFixed(2)} s, ${bare.toFixed(2)} s)`,
        ratio(ours, bare),
        'at most 1.2',
      );
    }
  },

  async address() {
    const { output } = await checked(['address.js'], { count: 1, requests: 900 });
    const [direct, served] = /medians (\S+) (\S+)/.exec(output).slice(1).map(Number);
    report(
      `A request through serve(), over one through fetch (${direct.toFixed(2)} ms)`,
      ratio(served, direct),
      `adds ${(served - direct).toFixed(2)} ms, at most 3`,
    );
  },

  async streams() {
    for (const workload of [
      { count: 198, latency: 200, respond: streaming },
      { count: 1980, latency: 0, respond: streaming },
    ]) {
      const [bare, ours] = await race(
        [[...VITEST, '-c', 'bare-stream.config.js'], workload],
        [OURS, workload],
      );
      const label = `${workload.count} streams of 500 chunks at ${workload.latency} ms (${ours.toFixed(2)} s)`;
      report(label, ratio(ours, bare), "at most 1.15 of bare Vitest's");
    }
  },

  async debate() {
    const { requests } = await checked(OURS, {
      count: 198,
      latency: 500,
      env: { EVAL_TOPOLOGY: 'decentralized' },
    });
    const first = Math.min(...requests.map(({ start }) => start));
    const span = Math.max(...requests.map(({ end }) => end)) - first;
    const busy = requests.reduce((total, { start, end }) => total + end - start, 0);
    const finishes = [...new Map(requests.map(({ question, end }) => [question, end - first])).values()];
    const doneBy = (share) =>
      Math.round((finishes.filter((time) => time <= span * share).length / 198) * 100);
    report(
      'Debate of four at 500 ms: slots busy',
      `${((busy / span / CONCURRENCY) * 100).toFixed(1)}%`,
      'at least 95%',
    );
    report(
      '  questions done by 25%, 50% and 75% of the time',
      [0.25, 0.5, 0.75].map(doneBy).join('/'),
      'about 25/50/75',
    );
  },

  async scale() {
    const [small, medium, large] = await race(...[198, 1980, 19_800].map((count) => [OURS, { count }]));
    const peak = await checked(['--import', './peak-memory.js', ...OURS], { count: 19_800 });
    report('At 0 ms: 1,980 questions over 198', ratio(medium, small), 'at most 6');
    report(`  19,800 (${large.toFixed(1)} s) over 1,980`, ratio(large, medium), 'at most 11');
    report('  peak memory at 19,800', `${megabytes(peak)} MB`, 'under 1 GB');
  },

  async memory() {
    const env = {
      EVAL_TOPOLOGY: 'decentralized',
      EVAL_TEAM_SIZE: '10',
      EVAL_ROUNDS: '3',
      EVAL_CONCURRENCY: '16',
    };
    let replies = 0;
    const respond = () => {
      const content = `${`Step ${replies++} weighs each option again. `.repeat(2000).slice(0, 60_000)}\nAnswer: A`;
      return { body: completion({ content }) };
    };
    const proctor = 'node_modules/vitest-proctor/dist/proctor.js';
    const shard = (index) => [
      ...OURS,
      `--shard=${index}/2`,
      '--reporter=blob',
      `--outputFile=blobs/${index}.json`,
    ];
    // Each step has its arguments, its variables, and the share of the questions that it must ask.
    const steps = {
      run: [OURS, {}, 1],
      resume: [OURS, { EVAL_RESUME: '1' }, 0],
      show: [[proctor, 'show', 'results/latest', 'q19'], {}, 0],
      compare: [[proctor, 'compare', 'results/latest', 'results/latest'], {}, 0],
      report: [[proctor, 'report', 'results/latest'], {}, 0],
      'shard 1/2': [shard(1), {}, 0.5],
      'shard 2/2': [shard(2), {}, 0.5],
      merge: [[...VITEST, '--merge-reports=blobs'], {}, 0],
    };
    const peaks = { 20: {}, 198: {} };
    for (const count of [20, 198]) {
      for (const [name, [args, more, share]] of Object.entries(steps)) {
        const workload = {
          count,
          asked: count * share,
          respond,
          env: { ...env, ...more },
          keepResults: share === 0,
        };
        peaks[count][name] = megabytes(await checked(['--import', './peak-memory.js', ...args], workload));
      }
      rmSync(join(root, 'blobs'), { recursive: true });
    }
    console.log('Ten debaters, three rounds, 60 KB replies: peak memory for 198 questions over 20');
    for (const name of Object.keys(steps)) {
      const [small, large] = [peaks[20][name], peaks[198][name]];
      report(`  ${name} (${large} MB, ${small} MB)`, ratio(large, small), 'at most 1.5, and under 1 GB');
    }
  },

  async faults() {
    const workload = { count: 198, latency: 200 };
    const random = seedrandom('refusals');
    const refusing = () =>
      random() < 0.2
        ? { status: 429, headers: { 'retry-after': '1' }, body: { error: { message: 'Slow down' } } }
        : undefined;
    const [clean, refused] = await race([OURS, workload], [OURS, { ...workload, respond: refusing }]);
    report('A fifth of requests refused for 1 s, over a clean run', ratio(refused, clean), 'at most 3');
  },

  async start() {
    const gaps = [];
    for (let round = 0; round < 3; round++) {
      const { requests } = await checked(OURS, {
        count: 1,
        respond: calling('calculator', { expression: '2**10' }),
      });
      gaps.push((requests[1].start - requests[0].end) / 1000);
    }
    report('From the first calculator call to its result', `${median(gaps).toFixed(2)} s`, 'under 0.3 s');
    const [help, node] = await race(
      [['node_modules/vitest-proctor/dist/proctor.js', '--help'], {}],
      [['-e', ''], {}],
    );
    report(
      `proctor --help (${ratio(help, node)} an empty Node process)`,
      `${help.toFixed(2)} s`,
      'under 0.3 s',
    );
  },
};

console.log(`Node ${process.version}, ${cpus().length} x ${cpus()[0].model}, concurrency ${CONCURRENCY}\n`);
for (const name of process.argv.length > 2 ? process.argv.slice(2) : Object.keys(sections))
  await sections[name]();
