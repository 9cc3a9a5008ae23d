import { expect, onTestFinished, test, vi } from 'vitest';
import { z } from 'zod';
import { caseScope } from '../src/core/case-scope.ts';
import { defineTask, defineTool, gpqa, numeric } from '../src/index.ts';
import { answering, quiz } from './support/quiz.ts';
import { calling } from './support/server.ts';
import { doubles, taskProject } from './support/tasks.ts';

test("a run with no code of the user's enters no scope, which would slow every promise", async () => {
  const enter = vi.spyOn(caseScope, 'run');
  onTestFinished(() => enter.mockRestore());
  const run = await taskProject(
    answering(() => true),
    { files: { 'quiz.jsonl': quiz(4) }, env: { EVAL_DATA: 'quiz.jsonl' } },
  );
  expect((await run.evaluate(gpqa())).summary.accuracy).toBe(1);
  expect(enter).not.toHaveBeenCalled();
});

test("a tool's schema, and the function that gives the tools, run in their case's scope", async () => {
  const seen = [];
  const note = () => seen.push(caseScope.getStore()?.code?.context.question.id);
  const look = (parameters) => defineTool({ name: 'look', description: 'Looks.', parameters, run: () => '' });
  const run = await taskProject(({ body }) =>
    body.messages.at(-1).role === 'tool' ? '0' : calling([['look', {}]]),
  );
  const evaluate = (tools) =>
    run.evaluate(defineTask({ name: 'doubling', data: doubles(1), scorers: { correct: numeric() }, tools }));

  await evaluate([look(z.object({}).refine(note))]);
  expect(new Set(seen.splice(0))).toEqual(new Set(['q0']));
  await evaluate(() => note() && [look(z.object({}))]);
  expect(seen.at(-1)).toBe('q0');
});
