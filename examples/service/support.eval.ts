import { describeEval } from 'vitest-proctor';
import { support } from '../shop/task.ts';

// Start it first: node service/server.js
const SERVICE_URL = process.env.SERVICE_URL ?? 'http://127.0.0.1:8787';

await describeEval(support, {
  agent: {
    name: 'service',
    async run(question, { serve, model }) {
      const { baseURL, apiKey } = await serve();
      const body = JSON.stringify({ question, baseURL, apiKey, model });
      return (await fetch(SERVICE_URL, { method: 'POST', body })).text();
    },
  },
  minAccuracy: 0.8,
});
