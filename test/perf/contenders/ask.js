import { readFileSync } from 'node:fs';
import OpenAI from 'openai';

const client = new OpenAI();

export const rows = readFileSync('questions.jsonl', 'utf8').split('\n').map(JSON.parse);

export async function ask({ question, choices }) {
  const prompt = `${question}\n\n${choices.map((choice, index) => `${'ABCD'[index]}) ${choice}`).join('\n')}`;
  const {
    choices: [{ message }],
  } = await client.chat.completions.create({
    model: 'scripted',
    messages: [{ role: 'user', content: prompt }],
  });
  return { prompt, reply: message.content, letter: /Answer: (\w)/.exec(message.content)[1] };
}
