import { readFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { describe, expect, test } from 'vitest';
import { z } from 'zod';
import { defineTask, defineTool, judge } from '../src/index.ts';
import { serve, snapshotFiles } from './support/fixtures.ts';
import { calling, completion, refusal } from './support/server.ts';
import { askingAgent, isJudging, isPlayingUser, taskProject } from './support/tasks.ts';

const last = ({ body }) => body.messages.at(-1);
const lines = (messages) => messages.map(({ role, content }) => `${role}: ${content}`);
const echo = (request) => `Heard ${last(request).content}`;
const talk = (data, more = {}) => defineTask({ name: 'talk', data, scorers: { ok: () => true }, ...more });
const GOAL = [{ id: 'q', input: 'Hello.', userGoal: 'Get a zebra.', expected: 'hidden gold' }];

/** Answers the simulated user's requests with these, in turn, and any other with `other`. */
const playing =
  (replies, other = echo) =>
  (request) =>
    isPlayingUser(request) ? (replies.length > 1 ? replies.shift() : replies[0]) : other(request);

const refund = defineTool({
  name: 'refund',
  description: 'Refunds an order.',
  parameters: z.object({ id: z.string() }),
  run: ({ id }, { state }) => `refund number ${state.push(id)}`,
});
const refunding = (request) =>
  last(request).content === 'Go ahead.' ? calling([['refund', { id: 'A-101' }]]) : echo(request);

describe('state', () => {
  const questions = (count) => Array.from({ length: count }, (_, n) => ({ id: `q${n}`, input: 'Go ahead.' }));

  test('each case has its own, from its tools to its teardown, and is scored without a last reply', async () => {
    const run = await taskProject((request) => (last(request).role === 'tool' ? '' : refunding(request)));
    const [given, closed] = [[], []];
    const task = talk([{ id: 'q', input: 'Go ahead.', expected: ['A-101'], meta: { refunds: [] } }], {
      tools: [refund],
      setup(question, { repeat }) {
        given.push([Object.keys(question).includes('expected'), repeat]);
        return question.meta.refunds;
      },
      teardown: (state) => closed.push(state.splice(0, 9, 'closed')),
      scorers: { ok: ({ state, expected }) => `${state}` === `${expected}` },
    });
    await run.evaluate(task, { dryRun: true });
    expect(given).toEqual([]);
    const { summary } = await run.evaluate(task, { repeats: 2, concurrency: 1 });
    expect(summary.accuracy).toBe(1);
    expect(given).toEqual([0, 1].map((repeat) => [false, repeat]));
    expect(closed).toEqual([['A-101'], ['A-101']]);
  });

  test('at most `concurrency` are open, over all the models', async () => {
    const run = await taskProject(echo);
    const open = { now: 0, peak: 0 };
    const task = talk(questions(6), {
      async setup() {
        open.peak = Math.max(open.peak, ++open.now);
        await sleep(5);
      },
      teardown: () => sleep(5).then(() => open.now--),
    });
    await run.evaluate(task, { concurrency: 2, model: ['a', 'b'] });
    expect(open).toEqual({ now: 0, peak: 2 });
  });

  const fail = () => Promise.reject(new Error('Broken.'));
  test.for([
    ['setup', { setup: fail }, {}, /The setup threw Error: Broken/, []],
    ['agent', {}, { agent: fail }, /The agent threw/, [true]],
    ['scorer', { scorers: { ok: fail } }, {}, /The scorer ok threw/, [true]],
    ['teardown', { teardown: fail }, {}, /The teardown threw/, []],
  ])('a failed %s is an error row', async ([, fields, options, error, tornDown]) => {
    const run = await taskProject(echo);
    const closed = [];
    const hooks = { setup: (_, { signal }) => signal, teardown: ({ aborted }) => closed.push(aborted) };
    await run.evaluate(talk(questions(1), { ...hooks, ...fields }), options);
    expect(run.predictions()).toMatchObject([{ status: 'error', error: expect.stringMatching(error) }]);
    expect(closed).toEqual(tornDown);
  });

  test('a tool or a setup that times out is told so, and its state is still torn down', async () => {
    const run = await taskProject(refunding);
    const untilAborted = (signal) => new Promise((resolve) => signal.addEventListener('abort', resolve));
    const ended = [];
    const hanging = defineTool({
      name: 'refund',
      description: 'Hangs.',
      parameters: z.object({}),
      run: (_, { signal }) => untilAborted(signal).then(() => ended.push('tool')),
    });
    const task = talk(questions(2), {
      tools: [hanging],
      setup: async ({ id }, { signal }) => (id === 'q0' ? untilAborted(signal).then(() => id) : id),
      teardown: (id) => ended.push(id),
    });
    await run.evaluate(task, { timeout: 1 });
    expect(run.predictions().map(({ error }) => error.match(/The (\w+).* did not finish/)[1])).toEqual([
      'setup',
      'tool',
    ]);
    expect(ended.sort()).toEqual(['q0', 'q1', 'tool']);
  });
});

describe('a scripted user', () => {
  test('is answered by `single`, which keeps its prompt, and is shown and judged in time order', async () => {
    const run = await taskProject((request) =>
      isJudging(request) ? 'Fine.\nVerdict: pass' : refunding(request),
    );
    const heard = [];
    const task = talk([{ id: 'q', input: 'Hello.', followUps: ['Go ahead.', 'Bye.'] }], {
      setup: () => [],
      tools: [refund],
      scorers: {
        ok: judge({ rubric: 'Polite.' }),
        heard: ({ messages }) => heard.push(...lines(messages)) > 0,
      },
    });
    await run.evaluate(task);
    expect(run.predictions()).toMatchObject([{ status: 'correct', ended_by: 'script', n_llm_calls: 4 }]);
    expect(heard.join('|')).toBe(
      'user: Hello.|assistant: Heard Hello.|user: Go ahead.|assistant: Heard refund number 1|user: Bye.|assistant: Heard Bye.',
    );
    const [first, , , closing, judging] = run.server.requests;
    expect([closing.system, closing.body.messages.length]).toEqual([first.system, 8]);
    expect(JSON.parse(judging.text).conversation.slice(2, 4)).toEqual([
      { role: 'user', content: 'Go ahead.' },
      { role: 'tool', name: 'refund', arguments: '{"id":"A-101"}', result: 'refund number 1' },
    ]);
    const { stdout } = await run.proctor(['show', 'results/latest', 'q']);
    expect(stdout.replace(/\s+/g, ' ')).toContain(
      "--- user --- Go ahead. --- assistant --- Calls refund id: A-101 --- refund result --- refund number 1 --- assistant --- Heard refund number 1 --- user --- Bye. --- assistant --- Heard Bye. --- note --- The user's scripted messages ran out.",
    );
  });

  test('calls an agent once for each message, and pays for each of two equal requests', async () => {
    const run = await taskProject(({ index }) => `Reply ${index}`);
    const calls = [];
    function agent(input, context) {
      calls.push([input, lines(context.messages.splice(0)), context.state, context.id, context.repeat]);
      return askingAgent()(input, context);
    }
    await run.evaluate(talk([{ id: 'q', input: 'Hi.', followUps: ['Hi.'] }], { setup: () => 7 }), { agent });
    expect(calls).toEqual([
      ['Hi.', ['user: Hi.'], 7, 'q', 0],
      ['Hi.', ['user: Hi.', 'assistant: Reply 0', 'user: Hi.'], 7, 'q', 0],
    ]);
    expect(run.predictions()).toMatchObject([{ raw: 'Reply 1', n_llm_calls: 2 }]);
  });

  test("an outage of the agent's service is an error, although the next turn would get through", async () => {
    const service = await serve(({ index }) => ({ status: index === 0 ? 503 : 200, body: '' }));
    const run = await taskProject(echo);
    const agent = async (_, { fetch }) => (await fetch(service.url, { method: 'POST', body: '{}' })).status;
    await run.evaluate(talk([{ input: 'Hi.', followUps: ['Again.'] }]), { agent });
    expect(run.predictions()).toMatchObject([
      { status: 'error', error: expect.stringContaining('HTTP 503') },
    ]);
  });

  test('a limit that leaves no reply ends it as `truncated`', async () => {
    const run = await taskProject(() => ({ body: completion({ content: '' }, { finish: 'length' }) }));
    await run.evaluate(talk([{ input: 'Hi.', followUps: ['Again.'] }]));
    expect([run.predictions()[0].status, run.asked()]).toEqual(['truncated', 1]);
  });

  test('is read from a file, and belongs to the id and the hash of its question', async () => {
    const csv = `input,follow_ups,userGoal\nHi.,,\nHi.,One.,\nHi.,"['One.', 'Two.']",\nHi.,,Get a zebra.`;
    const run = await taskProject(playing(['[END]']), { files: { 'talk.csv': csv } });
    await run.evaluate(talk('talk.csv', { scorers: { ok: ({ meta }) => Object.keys(meta).length === 0 } }));
    const rows = run.predictions();
    expect(rows.map(({ raw, ended_by, correct }) => [raw, ended_by, correct])).toEqual([
      ['Heard Hi.', undefined, true],
      ['Heard One.', 'script', true],
      ['Heard Two.', 'script', true],
      ['Heard Hi.', 'user', true],
    ]);
    expect(new Set(rows.map((row) => row.question_hash)).size).toBe(4);
  });

  test('`single` takes chat messages as its input', async () => {
    const run = await taskProject(echo);
    const turns = ['user', 'assistant', 'user'].map((role, n) => ({ role, content: `Line ${n}` }));
    await run.evaluate(talk([{ input: [{ role: 'system', content: 'Be brief.' }, ...turns] }]));
    const [system, ...rest] = run.server.requests[0].body.messages;
    expect([system.content.endsWith('\n\nBe brief.'), rest]).toEqual([true, turns]);
  });

  test.for([
    [{ followUps: ['More.'] }, { topology: 'sequential' }, 'is a conversation, which sequential cannot hold'],
    [{ input: [{ role: 'assistant', content: 'Hi.' }] }, {}, "ends with the user's message"],
    [{ followUps: ['One.', 'Two.'] }, { maxTurns: 2 }, 'Raise maxTurns'],
    [{ followUps: [{ content: 'One.' }] }, {}, 'followUps must be a list of messages'],
    [{ userGoal: ['A zebra.'] }, {}, 'userGoal must be text'],
    [
      { userGoal: 'A zebra.' },
      { agent: () => 'Hi.' },
      "The simulated user asks the run's model",
      { MODEL_ID: '' },
    ],
  ])('%j with %j is refused before any request', async ([question, options, message, env]) => {
    const run = await taskProject(echo);
    await expect(run.evaluate(talk([{ input: 'Hi.', ...question }]), options, env)).rejects.toThrow(message);
    expect(run.asked()).toBe(0);
  });
});

describe('a simulated user', () => {
  test('sees only what was said, and its closing words are answered', async () => {
    const run = await taskProject(
      playing(['<think>My zebra.</think>User: Go ahead. [END]\nAssistant: A zebra.'], (request) =>
        last(request).role === 'tool'
          ? 'Done.'
          : `${last(request).content}` === 'Go ahead.'
            ? refunding(request)
            : calling([['refund', { id: 'B-7' }]]),
      ),
    );
    await run.evaluate(
      talk(GOAL, { setup: () => [], tools: [refund], scorers: { ok: ({ state }) => state[1] === 'A-101' } }),
    );
    expect(run.predictions()).toMatchObject([{ status: 'correct', ended_by: 'user' }]);
    const [asked, ...more] = run.server.requests.filter(isPlayingUser);
    expect(asked.text).toMatch(/Get a zebra\.\n.*\nUser: Hello\.\nAssistant: Done\.\n\n/s);
    expect(more).toEqual([]);
    expect(JSON.stringify(asked.body)).not.toMatch(/hidden gold|refund|B-7/);
    const others = run.server.requests.filter((request) => !isPlayingUser(request));
    expect(JSON.stringify(others.map(({ body }) => body))).not.toMatch(/zebra|\[END/);
  });

  test.for([['single'], ['an agent', askingAgent()]])(
    'is capped, named, billed apart and replayed with %s',
    async ([, agent]) => {
      const run = await taskProject(playing(['More.']), { env: { EVAL_CACHE: 'cache' } });
      const priced = (input) => ({ price: { input, output: 0 } });
      const options = {
        agent,
        maxTurns: 3,
        roleModels: { simulated_user: 'actor' },
        models: { scripted: priced(1000), actor: priced(10_000) },
      };
      const { summary } = await run.evaluate(talk(GOAL), options);
      const spent = {
        n_llm_calls: 3,
        total_tokens: 45,
        cost_usd: 0.23,
        user_usage: { n_llm_calls: 2, cost_usd: 0.2 },
      };
      expect(run.predictions()).toMatchObject([{ ...spent, status: 'correct', ended_by: 'cap' }]);
      expect(summary).toMatchObject({
        ...spent,
        setup: { simulated_user: 'actor', max_turns: 3 },
        per_question: { q: { cost: 0.03, tokens: 45 } },
      });
      expect(
        run.server.requests
          .splice(0)
          .map(({ body }) => body.model)
          .join(),
      ).toBe('scripted,actor,scripted,actor,scripted');

      // The stored times stand for a slow user, whose time is not the agent's.
      for (const [path, , text] of snapshotFiles(run.path('cache')))
        if (String(text).includes('"More."'))
          run.write({ [path.slice(run.root.length)]: text.replace(/"seconds":[\d.e-]+/, '"seconds":500') });
      await run.evaluate(talk(GOAL), { ...options, cacheMode: 'replay' });
      expect([run.predictions()[0].status, run.predictions()[0].latency_s < 500, run.asked()]).toEqual([
        'correct',
        true,
        0,
      ]);
    },
  );

  test.for([
    ['an outage', refusal(400, 'Not now.'), /The simulated user failed/],
    ['an empty reply', '', /The simulated user's reply was empty or a refusal, twice/],
    ['a cut reply', { body: completion({ content: 'My code is' }, { finish: 'length' }) }, /was cut/],
    ['a filtered reply', { body: completion({}, { finish: 'content_filter' }) }, /provider's filter/],
  ])('%s is an error row, which the same command then scores', async ([, fault, error]) => {
    const replies = [fault];
    const run = await taskProject(playing(replies));
    await run.evaluate(talk(GOAL), { agent: askingAgent() });
    expect(run.predictions()).toMatchObject([{ status: 'error', error: expect.stringMatching(error) }]);
    replies[0] = '**[END]**';
    run.asked();
    await run.evaluate(talk(GOAL), { agent: askingAgent(), resume: true });
    expect([run.predictions()[0].status, run.asked()]).toEqual(['correct', 1]);
  });

  test('`redact` hides all its text, and a key is masked without it', async () => {
    const key = 'sk-real-0123456789abcdefghij';
    const script = (request) =>
      last(request).role === 'tool' ? 'A zebra.' : calling([['refund', { id: `zebra ${key}` }]]);
    const run = await taskProject(playing(['My zebra. [END]'], script), { env: { OPENAI_API_KEY: key } });
    const task = talk(GOAL, { setup: () => [], tools: [refund] });
    const read = () =>
      ['traces.jsonl', 'predictions.jsonl', 'summary.json']
        .map((name) => readFileSync(run.path('results/latest', name), 'utf8'))
        .join();
    await run.evaluate(task);
    expect(run.traces()[0].conversation.entries[1].arguments).toBe('{"id":"zebra ***"}');
    expect(read()).not.toContain(key);
    await run.evaluate(task, { redact: true });
    expect(run.traces()[0].conversation).toMatchObject({ ended_by: 'user', entries: { length: 6 } });
    expect(read()).not.toMatch(/zebra|Hello|refund number/);
  });
});
