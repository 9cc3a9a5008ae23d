import { expect, test } from 'vitest';
import { isKnownProvider } from './providers.ts';

test.each([
  ['https://api.openai.com/v1/responses', true],
  ['https://europe-west4-aiplatform.googleapis.com/v1', true],
  ['https://bedrock-runtime.us-east-1.amazonaws.com/model', true],
  ['https://shop.openai.azure.com/openai', true],
  ['http://api.openai.com/v1', false],
  ['https://api.openai.com.example/v1', false],
  ['https://api-openai.com/v1', false],
  ['https://storage.googleapis.com/', false],
  ['https://shop.modal.run/v1', false],
  ['http://localhost:11434/api/chat', false],
])('%s is a known provider: %s', (url, known) => {
  expect(isKnownProvider(new URL(url))).toBe(known);
});
