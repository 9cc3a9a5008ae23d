import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { repository } from '../support/project.ts';
import { doubled, doubles, taskProject } from '../support/tasks.ts';

const agent = (system) => `export async function answerCustomer(content) {
  const messages = [{ role: 'system', content: '${system}' }, { role: 'user', content }];
  const body = JSON.stringify({ model: 'scripted', messages });
  const response = await fetch(process.env.OPENAI_BASE_URL + '/chat/completions', { method: 'POST', body });
  return (await response.json()).choices[0].message.content;
}`;

test("the README's own-agent eval gives the verdict that it shows", async () => {
  const readme = readFileSync(join(repository, 'README.md'), 'utf8');
  const [, source, verdict] = /```ts\n(.*?)```.*?```text\n(.*?)```/s.exec(readme);
  const rows = doubles(60).map(({ id, input, expected }) => `${id},${input},${expected}`);
  const run = await taskProject(
    (request) =>
      doubled(request) % (request.system === 'Be brief.' ? 8 : 24) === 0 ? 'Unsure.' : `${doubled(request)}`,
    {
      files: {
        'evals/support.eval.ts': source,
        'evals/support.csv': ['id,input,expected', ...rows].join('\n'),
        'src/agent.ts': agent('Be right.'),
      },
    },
  );
  await run.vitest(['run', 'evals/support']);
  expect((await run.proctor(['accept'])).code).toBe(0);
  run.write({ 'src/agent.ts': agent('Be brief.') });
  const { code, output } = await run.vitest(['run', 'evals/support']);
  expect([code, run.summary().n_llm_calls], output).toEqual([1, 60]);
  for (const line of verdict.trim().split('\n')) expect(output).toContain(line.trim());
});
