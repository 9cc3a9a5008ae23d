import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { run } from './agent.js';

const server = { baseURL: process.env.OPENAI_BASE_URL, apiKey: 'none', model: 'scripted' };

for (const { id, question, choices, answer } of readFileSync('questions.jsonl', 'utf8')
  .split('\n')
  .map(JSON.parse)) {
  test.concurrent(id, async () => {
    const prompt = `${question}\n\n${choices.map((choice, index) => `${'ABCD'[index]}) ${choice}`).join('\n')}`;
    expect(/Answer: (\w)/.exec(await run(prompt, server))[1]).toBe(answer);
  });
}
