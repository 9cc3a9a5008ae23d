import { readBill, readGatewayCost } from './bill.ts';
import { asObject, asObjects, emptyReply, type Json, type ReplyFormat } from './wire.ts';

export function hasVectors({ data, embeddings, embedding }: Json): boolean {
  return Boolean(asObjects(data)[0]?.embedding ?? embeddings ?? embedding);
}

/** The embeddings of OpenAI, Gemini, Ollama and the AI SDK's gateway. */
export const embeddingsApi: ReplyFormat = {
  assemble: () => 'the reply has no embeddings',

  read(body) {
    if (!hasVectors(body)) return 'the reply has no embeddings';
    const usage = asObject(body.usage ?? body.usageMetadata);
    const prompt =
      usage.prompt_tokens ??
      usage.total_tokens ??
      usage.tokens ??
      usage.promptTokenCount ??
      body.prompt_eval_count;
    const cost = readGatewayCost(body) ?? usage.cost;
    return {
      ...emptyReply('stop'),
      ...readBill({ ...body, usage: { ...usage, cost } }, { prompt, completion: 0 }),
    };
  },
};
