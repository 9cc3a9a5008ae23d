import { describe, expect, test } from 'vitest';
import { defineTask, exact } from '../src/index.ts';
import { deriveSeed } from '../src/util/hash.ts';
import { ask, inTurn, POSED } from './support/ask.ts';
import { calling, completion, refusal } from './support/server.ts';
import { doubles, taskProject } from './support/tasks.ts';

const contracted = (requests) => [
  ...new Set(
    requests
      .filter(({ system }) => system.startsWith('PROTECTED FINAL OUTPUT CONTRACT:'))
      .map(({ role }) => role),
  ),
];
const roles = (requests) => requests.map(({ role }) => role);
const toolsOf = ({ body }) => (body.tools ?? []).map((tool) => tool.function.name);
const delegate = (...workers) =>
  calling(workers.map((worker) => [`delegate_to_${worker}_worker`, { instructions: `task for ${worker}` }]));
const sum = calling([['calculator', { expression: '6*7' }]]);

/** Requests of one round arrive in any order, so a seat is known by its seed. */
function placeOf({ body, role }) {
  const places = [0, 1].flatMap((round) => [0, 1, 2, 3].map((seat) => ({ seat, round })));
  return places.find(({ seat, round }) => deriveSeed(0, 'q', 0, role, seat, round) === body.seed);
}
const find = (requests, seat, round) =>
  requests.find((request) => placeOf(request).seat === seat && placeOf(request).round === round);

describe('single', () => {
  test('one solver gets the contract and the question, and its last reply is scored', async () => {
    const { requests, prediction } = await ask(
      {},
      inTurn({
        solver: [
          calling([['calculator', { expression: '6*7' }]], 'Answer: A'),
          '<think>Answer: D</think>Answer: B',
        ],
      }),
    );
    expect(contracted(requests)).toEqual(['solver']);
    expect(requests[0].body.messages.slice(1)).toEqual([{ role: 'user', content: POSED }]);
    expect(toolsOf(requests[0])).toEqual(['calculator']);
    expect(requests[1].body.messages.at(-1).content).toBe('42');
    expect(prediction).toMatchObject({
      raw: 'Answer: B',
      status: 'correct',
      n_llm_calls: 2,
      n_tool_calls: 1,
    });
  });

  test('a bad tool call gets an error to try again on', async () => {
    const calls = calling([
      ['abacus', {}],
      ['calculator', '{"expression": '],
      ['calculator', { expression: 5 }],
    ]);
    const { requests, prediction } = await ask({}, inTurn({ solver: [calls, 'Answer: B'] }));
    expect(requests[1].body.messages.slice(-3).map(({ content }) => content.slice(0, 6))).toEqual([
      'ERROR:',
      'ERROR:',
      'ERROR:',
    ]);
    expect(prediction.status).toBe('correct');
  });

  test('running out of requests is truncation, and working is not read as an answer', async () => {
    const { prediction } = await ask({}, () =>
      calling([['calculator', { expression: '1' }]], 'Let me test option B.'),
    );
    expect(prediction).toMatchObject({ status: 'truncated', predicted_letter: null, n_llm_calls: 13 });
  });

  test('tools: text needs no tool calling, and drops an invented result', async () => {
    const action = 'Thought: sum\nAction: calculator\nAction Input: {"expression": "6*7"}';
    const { requests, prediction } = await ask(
      { tools: 'text' },
      inTurn({ solver: [`${action}\nObservation: 41\nAnswer: A`, 'Answer: B'] }),
    );
    expect(requests[0].body).not.toHaveProperty('tools');
    expect(requests[1].body.messages.slice(2)).toEqual([
      { role: 'assistant', content: action },
      { role: 'user', content: 'Observation: 42' },
    ]);
    expect(prediction).toMatchObject({ status: 'correct', n_tool_calls: 1 });
  });

  test('tools: off mentions no calculator', async () => {
    const { requests } = await ask({ tools: 'off' }, () => 'Answer: B');
    expect(JSON.stringify(requests[0].body)).not.toMatch(/calculator|tools/);
  });
});

describe('independent', () => {
  const voting = (letters) => (request) =>
    letters[placeOf(request).seat] === '-' ? 'Unsure.' : `Answer: ${letters[placeOf(request).seat]}`;

  test('replicas run at once on the same messages, each with its own seed', async () => {
    const { requests, load, prediction } = await ask({ topology: 'independent' }, voting('ABBC'), {
      latency: 300,
    });
    expect(load.peak).toBe(4);
    expect(contracted(requests)).toEqual(['solver']);
    expect(new Set(requests.map(({ body }) => JSON.stringify(body.messages))).size).toBe(1);
    expect(prediction.per_agent.map(({ seed }) => seed).sort()).toEqual(
      requests.map(({ body }) => body.seed).sort(),
    );
    expect(prediction).toMatchObject({
      predicted_letter: 'B',
      raw: 'Answer: B',
      votes: { A: 1, B: 2, C: 1 },
    });
  });

  test.for([
    ['CBBC', 'C'],
    ['-DA-', 'D'],
    ['---B', 'B'],
    ['----', null],
  ])('%s elects %s', async ([letters, winner]) => {
    expect((await ask({ topology: 'independent' }, voting(letters))).prediction.predicted_letter).toBe(
      winner,
    );
  });

  test("one member's outage is an error row that still counts the others' calls", async () => {
    const script = (request) =>
      placeOf(request).seat === 2 ? refusal(400, 'Flagged by moderation') : 'Answer: B';
    const { prediction } = await ask({ topology: 'independent' }, script);
    expect(prediction).toMatchObject({
      status: 'error',
      predicted_letter: null,
      correct: false,
      n_llm_calls: 3,
      total_tokens: 45,
    });
  });

  test('a member cut by the token cap abstains', async () => {
    const script = (request) =>
      placeOf(request).seat === 0
        ? { body: completion({ content: '<think>Answer: A' }, { finish: 'length' }) }
        : 'Answer: B';
    expect((await ask({ topology: 'independent' }, script)).prediction).toMatchObject({
      status: 'correct',
      votes: { B: 3 },
    });
  });
});

describe('sequential', () => {
  test('each stage reads all earlier ones without their thinking, and only the verifier is scored', async () => {
    const script = inTurn({
      analyzer: '<think>secret</think>the analysis',
      solver: 'Answer: A',
      verifier: 'Answer: B',
    });
    const { requests, prediction } = await ask({ topology: 'sequential' }, script);
    expect(roles(requests)).toEqual(['analyzer', 'solver', 'critic', 'verifier']);
    expect(contracted(requests)).toEqual(['verifier']);
    expect(requests[0].text).not.toContain('PRIOR STAGE');
    expect(requests[3].body.messages).toHaveLength(2);
    expect(requests[3].text).toContain(
      `QUESTION:\n${POSED}\n\n--- PRIOR STAGE: analyzer ---\nthe analysis\n\n--- PRIOR STAGE: solver ---\nAnswer: A\n\n--- PRIOR STAGE: critic ---\ncritic notes`,
    );
    expect(prediction).toMatchObject({
      predicted_letter: 'B',
      by_stage: { analyzer: 'the analysis', solver: 'Answer: A' },
    });
  });

  test("a letterless verifier does not fall back on the solver's letter", async () => {
    expect((await ask({ topology: 'sequential' }, inTurn({ solver: 'Answer: B' }))).prediction.status).toBe(
      'unextracted',
    );
  });

  test.for([2, 8, 10])('a team of %i has that many stages', async (teamSize) => {
    const { requests } = await ask({ topology: 'sequential', teamSize }, inTurn({}));
    expect(new Set(roles(requests)).size).toBe(teamSize);
    expect(roles(requests.filter((request) => toolsOf(request).length === 0))).toEqual(
      teamSize === 10 ? ['confidence_reporter'] : [],
    );
  });

  test('sequential_crewai uses text tools, and passes on and scores what follows the marker', async () => {
    const script = inTurn({
      analyzer: ['Action: calculator\nAction Input: 6*7', 'Thought: private\nFinal Answer: it is 42'],
      solver: 'Answer: C\nFinal Answer: see above',
      verifier: 'Thought: option A tempts me\nFinal Answer: B because of the sum',
    });
    const { requests, prediction } = await ask({ topology: 'sequential_crewai' }, script);
    expect(contracted(requests)).toEqual(['verifier']);
    expect(requests.every(({ body }) => !body.tools && body.stop[0] === '\nObservation:')).toBe(true);
    expect(requests[1].body.messages.at(-1).content).toBe('Observation: 42');
    expect(requests.at(-1).text).toContain('it is 42\n\n----------\n\nAnswer: C\n');
    expect(requests.at(-1).text).not.toMatch(/private|PRIOR STAGE/);
    expect(prediction).toMatchObject({
      raw: 'Final Answer: B because of the sum',
      status: 'correct',
      n_tool_calls: 1,
    });
  });

  test('a crewai stage that never stops calling is told once to answer', async () => {
    const script = ({ role, text }) =>
      role === 'solver' || text.includes('no more tools')
        ? 'Answer: B'
        : 'Action: calculator\nAction Input: 1';
    const { prediction } = await ask({ topology: 'sequential_crewai', teamSize: 2 }, script);
    expect(prediction).toMatchObject({ status: 'correct', n_llm_calls: 27 });
  });
});

describe('centralized', () => {
  test('every delegation runs, on a shared transcript, and the manager is scored', async () => {
    const script = inTurn({
      manager: [delegate('analyzer', 'solver'), delegate('verifier'), 'Answer: B\nTERMINATE'],
      analyzer_worker: [sum, 'the analysis'],
      solver_worker: 'Answer: A\nTERMINATE',
    });
    const { requests, prediction } = await ask({ topology: 'centralized' }, script);
    expect(roles(requests)).toEqual([
      'manager',
      'analyzer_worker',
      'analyzer_worker',
      'solver_worker',
      'manager',
      'verifier_worker',
      'manager',
    ]);
    expect(contracted(requests)).toEqual(['manager', 'verifier_worker']);
    expect(toolsOf(requests[0])).toEqual([
      'calculator',
      'delegate_to_analyzer_worker',
      'delegate_to_solver_worker',
      'delegate_to_verifier_worker',
    ]);
    expect(toolsOf(requests[1])).toEqual(['calculator']);
    expect(requests[3].text).toMatch(/^Pick the[\s\S]*gave 42\nthe analysis[\s\S]*task for solver$/);
    expect(requests[4].body.messages.at(-1).content).toMatch(
      /the analysis[\s\S]*--- solver_worker ---\nAnswer: A/,
    );
    expect(prediction).toMatchObject({
      raw: 'Answer: B\nTERMINATE',
      status: 'correct',
      n_llm_calls: 7,
      n_tool_calls: 4,
      n_messages: 12,
    });
  });

  test('TERMINATE leaves calls unexecuted', async () => {
    const { requests } = await ask({ topology: 'centralized' }, () =>
      calling([['delegate_to_solver_worker', { instructions: 'go' }]], 'Answer: B\nTERMINATE'),
    );
    expect(roles(requests)).toEqual(['manager']);
  });

  test("a letterless manager falls back on a worker's answer, never on the question or a tool result", async () => {
    const manager = [calling([['delegate_to_solver_worker', { instructions: 'Answer: D' }]]), 'TERMINATE'];
    expect(
      (await ask({ topology: 'centralized' }, inTurn({ manager, solver_worker: 'Answer: C' }))).prediction
        .predicted_letter,
    ).toBe('C');
    expect(
      (await ask({ topology: 'centralized', extraction: 'reference' }, inTurn({ manager }))).prediction
        .status,
    ).toBe('unextracted');
  });

  test.for([
    [2, 8],
    [4, 16],
    [10, 16],
  ])('a team of %i stops at %i turns', async ([teamSize, cap]) => {
    const { prediction, requests } = await ask({ topology: 'centralized', teamSize }, () => 'Hmm.');
    expect(toolsOf(requests[0])).toHaveLength(teamSize);
    expect(prediction).toMatchObject({ status: 'truncated', n_llm_calls: cap });
  });

  test('with tools off, the manager still delegates, over text', async () => {
    const manager = [
      'Action: delegate_to_solver_worker\nAction Input: {"instructions": "solve it"}',
      'Answer: B\nTERMINATE',
    ];
    const { requests } = await ask({ topology: 'centralized', tools: 'off' }, inTurn({ manager }));
    expect(roles(requests)).toEqual(['manager', 'solver_worker', 'manager']);
    expect(JSON.stringify(requests.map(({ body }) => body))).not.toContain('calculator');
  });

  test('centralized_autogen is a group chat with a selector, whose calls are counted', async () => {
    const script = inTurn({
      manager: ['the plan', 'go on', 'Answer: B\nTERMINATE'],
      selector: ['solver_worker or verifier_worker', 'solver_worker', 'verifier_worker'],
      solver_worker: sum,
      verifier_worker: 'Answer: A',
    });
    const { requests, prediction } = await ask({ topology: 'centralized_autogen' }, script);
    expect(roles(requests)).toEqual([
      'manager',
      'selector',
      'selector',
      'solver_worker',
      'manager',
      'selector',
      'verifier_worker',
      'manager',
    ]);
    expect(contracted(requests)).toEqual(['manager', 'verifier_worker']);
    expect(toolsOf(requests[0])).toEqual(['calculator']);
    expect(requests[1].body.messages).toMatchObject([
      { role: 'user', content: expect.stringContaining('the plan') },
    ]);
    expect(toolsOf(requests[1])).toEqual([]);
    expect(
      requests[6].body.messages.slice(1).map(({ role, name, content }) => [role, name, content]),
    ).toEqual([
      ['user', 'user', POSED],
      ['user', 'manager', 'the plan'],
      ['user', 'solver_worker', '42'],
      ['user', 'manager', 'go on'],
    ]);
    expect(prediction).toMatchObject({ predicted_letter: 'B', n_llm_calls: 8, n_messages: 6 });
  });

  test.for(['FactChecker', 'fact-checker', 'checker'])(
    'the selector can name a worker called %s',
    async (name) => {
      const workers = ['FactChecker', 'fact-checker', 'checker'].map((role) => ({ role, duty: 'check' }));
      const files = Object.fromEntries(
        workers.map(({ role }) => [`prompts/centralized/sums/${role}.txt`, `You are ${role}.`]),
      );
      const run = await taskProject(
        ({ text, system }) => {
          if (text.startsWith('Choose who speaks next')) return `Next: ${name}.`;
          return system.includes(`You are ${name}.`) ? 'TERMINATE' : 'Go on.';
        },
        { files },
      );
      const team = () => ({ stages: [], workers });
      const task = defineTask({ name: 'sums', data: doubles(1), scorers: { correct: exact() }, team });
      await run.evaluate(task, { topology: 'centralized_autogen', prompts: 'prompts' });
      expect(run.traces()[0].turns.map(({ role }) => role)).toEqual(['manager', 'selector', name]);
    },
  );

  test('centralized_autogen ends at 16 messages, with no fallback', async () => {
    const { prediction } = await ask(
      { topology: 'centralized_autogen' },
      inTurn({ selector: 'solver_worker', solver_worker: 'Answer: B' }),
    );
    expect(prediction).toMatchObject({ status: 'truncated', n_messages: 16 });
  });
});

describe('debates', () => {
  const script = (request) => {
    const { seat, round } = placeOf(request);
    return `view ${seat}.${round}\nAnswer: ${['AAAA', 'ABBB'][round][seat]}`;
  };

  test('decentralized peers keep their history, read the others, and vote in the last round', async () => {
    const { requests, load, prediction } = await ask({ topology: 'decentralized' }, script, { latency: 300 });
    expect(load.peak).toBe(4);
    expect(contracted(requests)).toEqual(['debater']);
    const [, question, own, peers] = find(requests, 1, 1).body.messages;
    expect([question.content, own]).toEqual([POSED, { role: 'assistant', content: 'view 1.0\nAnswer: A' }]);
    expect(peers.content.match(/Peer \d:\n```\nview \d\.\d/g)).toEqual([
      'Peer 1:\n```\nview 0.0',
      'Peer 2:\n```\nview 2.0',
      'Peer 3:\n```\nview 3.0',
    ]);
    expect(prediction).toMatchObject({ predicted_letter: 'B', raw: 'view 1.1\nAnswer: B', n_llm_calls: 8 });
    expect(prediction.per_peer.map(({ letter }) => letter).join('')).toBe('ABBB');
  });

  test('decentralized_openai_agents starts each round afresh, and votes on letters rather than texts', async () => {
    const { requests, prediction } = await ask({ topology: 'decentralized_openai_agents' }, script);
    expect(contracted(requests)).toEqual(['debater']);
    expect(requests.map(({ body }) => body.messages.length)).toEqual(Array(8).fill(2));
    expect(find(requests, 1, 1).text).toMatch(
      /^Pick the[\s\S]*Your previous reply:\nview 1\.0[\s\S]*Peer 1:\nview 0\.0[\s\S]*Peer 3:\nview 3\.0/,
    );
    expect(prediction).toMatchObject({ predicted_letter: 'B', winner: 1 });
  });
});

describe('communication formats', () => {
  const reports = {
    semi_structured:
      '[STATUS]\ncompleted\n[SUMMARY]\ns\n[EVIDENCE_OR_TESTS]\ne\n[CONFIDENCE]\nlow\n[NEXT]\nn',
    structured_soft:
      'JSON_REPORT:\n{"status":"completed","summary":"s","confidence":"low","next":"n","payload":{}}\nEND_JSON_REPORT',
  };

  test.for(Object.entries(reports))(
    '%s passes a valid report as it is, and loses nothing of an invalid one',
    async ([communication, report]) => {
      const rambling = `${'word '.repeat(500)}needle. Confidence: high\nAnswer: C`;
      const script = inTurn({
        analyzer: report,
        solver: rambling,
        critic: report,
        verifier: `${report}\nAnswer: B`,
      });
      const { requests, prediction } = await ask({ topology: 'sequential', communication }, script);
      expect(requests.every(({ system }) => system.includes(report.split('\n')[0]))).toBe(true);
      expect(requests[2].text).toContain(`analyzer ---\n${report}\n\n`);
      expect(requests[2].text.split('solver ---\n')[1]).toMatch(
        /^(\[STATUS\]|JSON_REPORT:)[\s\S]*needle[\s\S]*\nAnswer: C$/,
      );
      expect(requests[2].text).toMatch(/\[CONFIDENCE\]\nhigh|"confidence":"high"/);
      expect(prediction).toMatchObject({
        status: 'correct',
        communication_parse_rate: 0.75,
        communication_all_parse_ok: false,
      });
    },
  );
});

test('a topology that swallows an outage still gets an error row', async () => {
  const topology = {
    name: 'careless',
    roles: { solver: 'Solve.' },
    async run(question, team) {
      const settled = await Promise.allSettled(
        [0, 1].map((seat) => team.agent('solver', seat).ask(question)),
      );
      return team.vote(settled.flatMap(({ value }) => value ?? []));
    },
  };
  const { prediction } = await ask({ topology }, ({ index }) =>
    index === 0 ? refusal(400, 'Flagged') : 'Answer: B',
  );
  expect(prediction.status).toBe('error');
});
