import OpenAI from 'openai';
import { expect, test } from 'vitest';
import { rows } from './ask.js';

const client = new OpenAI();

for (const { id, question, choices, answer } of rows) {
  test.concurrent(id, { timeout: 60_000 }, async () => {
    const content = `${question}\n\n${choices.map((choice, index) => `${'ABCD'[index]}) ${choice}`).join('\n')}`;
    const messages = [{ role: 'user', content }];
    let reply = '';
    for await (const chunk of await client.chat.completions.create({
      model: 'scripted',
      messages,
      stream: true,
    }))
      reply += chunk.choices[0]?.delta.content ?? '';
    expect(/Answer: (\w)/.exec(reply)[1]).toBe(answer);
  });
}
