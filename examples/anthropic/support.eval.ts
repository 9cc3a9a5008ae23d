import { text } from 'node:stream/consumers';
import Anthropic from '@anthropic-ai/sdk';
import { describeEval } from 'vitest-proctor';
import { support } from '../shop/task.ts';
import { answer } from './agent.ts';

await describeEval(support, {
  agent: {
    name: 'anthropic',
    run(question, { baseURL, apiKey, model }) {
      // Anthropic's client adds the /v1 itself.
      const client = new Anthropic({
        apiKey,
        baseURL: baseURL.replace(/\/v1$/, ''),
        openTelemetry: false,
      });
      return text(answer(question, client, model));
    },
  },
  minAccuracy: 0.8,
});
