import { availableParallelism } from 'node:os';
import { isDeepStrictEqual } from 'node:util';
import type { Llama, LlamaContextSequence, LlamaModel, Token } from 'node-llama-cpp';
import type { ChatRequest, Message, Reply } from '../../core/chat.ts';
import { errorMessage, SetupError } from '../../util/errors.ts';
import { oneLine } from '../../util/text.ts';

/** The most prompt tokens read between two looks at the abort signal. */
const PIECE = 256;
const USE_A_SERVER = 'set MODEL_ID with OPENAI_API_KEY or OPENAI_BASE_URL to use a server';

/** Answers one request at a time. */
export type Engine = (request: ChatRequest, signal: AbortSignal) => Promise<Reply>;

export async function startRuntime(): Promise<Llama> {
  try {
    const { getLlama, LlamaLogLevel } = await import('node-llama-cpp');
    return await getLlama({
      build: 'never',
      skipDownload: true,
      progressLogs: false,
      logLevel: LlamaLogLevel.disabled,
    });
  } catch (error) {
    const missing = (error as NodeJS.ErrnoException).code === 'ERR_MODULE_NOT_FOUND';
    const cause = missing ? 'is not installed' : `cannot start here (${oneLine(errorMessage(error))})`;
    throw new SetupError(
      `The embedded model needs node-llama-cpp, which ${cause}. Run \`npm install --save-dev node-llama-cpp\`, or ${USE_A_SERVER}.`,
    );
  }
}

/** ChatML, cut into pieces that never span two messages. Only the frame can make special tokens, never the text. */
function tokenizePrompt(model: LlamaModel, messages: Message[]): Token[][] {
  const opening = model.tokenize('<|im_start|>', true);
  const closing = model.tokenize('<|im_end|>\n', true);
  const turns = messages.map(({ role, content }) => [
    ...opening,
    ...model.tokenize(`${role}\n${content}`),
    ...closing,
  ]);
  return [...turns, [...opening, ...model.tokenize('assistant\n')]].flatMap((turn) =>
    Array.from({ length: Math.ceil(turn.length / PIECE) }, (_, i) => turn.slice(i * PIECE, (i + 1) * PIECE)),
  );
}

function createEngine(sequence: LlamaContextSequence): Engine {
  const { model } = sequence;
  const windowSize = Math.min(sequence.contextSize, model.trainContextSize);
  const held: Token[][] = [];

  /**
   * Reads what the last prompt did not start with. Rounding depends on how tokens are batched, so only
   * whole pieces are kept: a reply is then the same whatever was asked before it.
   */
  async function read(pieces: Token[][], signal: AbortSignal): Promise<void> {
    while (!isDeepStrictEqual(held, pieces.slice(0, held.length))) held.pop();
    await sequence.eraseContextTokenRanges([{ start: held.flat().length, end: sequence.nextTokenIndex }]);
    for (const piece of pieces.slice(held.length)) {
      signal.throwIfAborted();
      await sequence.evaluateWithoutGeneratingNewTokens(piece);
      held.push(piece);
    }
  }

  return async ({ messages, temperature, topP, seed, maxTokens, stop = [] }, signal) => {
    const started = performance.now();
    const pieces = tokenizePrompt(model, messages);
    const prompt_tokens = pieces.flat().length;
    const written: Token[] = [];
    function reply(content: string, finish: Reply['finish']): Reply {
      const completion_tokens = written.length;
      const usage = { prompt_tokens, completion_tokens, total_tokens: prompt_tokens + completion_tokens };
      const seconds = (performance.now() - started) / 1000;
      return {
        message: { role: 'assistant', content },
        finish,
        usage: finish === 'context' ? null : usage,
        seconds,
      };
    }

    // Past the window, the runtime would drop the start of the conversation without a word.
    const room = Math.min(maxTokens, windowSize - prompt_tokens);
    if (room < 1) return reply('', 'context');
    await read(pieces.slice(0, -1), signal);
    let text = '';
    for await (const token of sequence.evaluate(pieces.at(-1) ?? [], { temperature, topP, seed, topK: 0 })) {
      signal.throwIfAborted();
      written.push(token);
      text = model.detokenize(written);
      const cuts = stop.map((marker) => text.indexOf(marker)).filter((index) => index >= 0);
      if (cuts.length > 0) return reply(text.slice(0, Math.min(...cuts)), 'stop');
      if (written.length >= room) return reply(text, 'length');
    }
    return reply(text, 'stop');
  };
}

/** The engine lasts until `llama` is disposed. */
export async function loadEngine(llama: Llama, modelPath: string): Promise<Engine> {
  try {
    const model = await llama.loadModel({ modelPath });
    // The runtime's default is at least four threads, which spin against each other on fewer cores.
    const threads = Math.min(llama.cpuMathCores, availableParallelism());
    const context = await model.createContext({ contextSize: model.trainContextSize, threads });
    return createEngine(context.getSequence());
  } catch (error) {
    throw new SetupError(
      `Cannot load ${modelPath}: ${oneLine(errorMessage(error))}. Delete it to download it again, or ${USE_A_SERVER}.`,
    );
  }
}
