import { defineTask, describeEval, includes } from 'vitest-proctor';

// Model-written questions to start from. Replace them with your own, or name a CSV.
const support = defineTask({
  name: 'support',
  data: [
    { id: 'returns', input: 'How many days do I have to return an item?', expected: '30' },
    { id: 'delivery', input: 'How many euros does delivery cost on a small order?', expected: '4' },
    { id: 'free', input: 'From what order value is delivery free?', expected: '50' },
    { id: 'payment', input: 'How can I pay?', expected: 'card' },
    { id: 'closed', input: 'On which day is the help desk closed?', expected: 'Sunday' },
    { id: 'warranty', input: 'For how many months does the warranty last?', expected: '24' },
  ],
  scorers: { correct: includes() },
});

const system = `You answer a shop's customers in one sentence, with numbers as digits.
Returns: within 30 days. Delivery: 4 euros, and free from 50 euros. Payment: by card.
The help desk is closed on Sunday. The warranty lasts 24 months.`;

await describeEval(support, {
  agent: {
    name: 'support',
    prompts: { system },
    // Call the agent that you ship here. Its model requests are stored, retried, metered and traced.
    async run(question, { baseURL, apiKey, model, prompts }) {
      const messages = [
        { role: 'system', content: prompts.system },
        { role: 'user', content: question },
      ];
      const response = await fetch(`${baseURL}/chat/completions`, {
        method: 'POST',
        headers: { 'content-type': 'application/json', authorization: `Bearer ${apiKey}` },
        body: JSON.stringify({ model, messages }),
      });
      const { choices } = (await response.json()) as { choices: { message: { content: string } }[] };
      return choices[0]?.message.content ?? null;
    },
  },
});
