import type { Llama } from 'node-llama-cpp';
import pLimit from 'p-limit';
import type { ChatRequest, Endpoint, Reply, StatusLine } from '../../core/chat.ts';
import { runAbortable } from '../../util/abort.ts';
import { EndpointError, errorMessage } from '../../util/errors.ts';
import { type Engine, loadEngine, startRuntime } from './engine.ts';
import { install } from './install.ts';
import { CHECKPOINT } from './model.ts';
import { relayToEmbedded } from './relay.ts';

interface LocalOptions extends StatusLine {
  hubEndpoint: string;
  cacheHome: string;
}

/** The embedded model, run in this process. Nothing is downloaded or loaded before the first request. */
export function localEndpoint(options: LocalOptions, checkpoint = CHECKPOINT): Endpoint {
  // One request already keeps every core busy.
  const slot = pLimit(1);
  const closing = new AbortController();
  let llama: Llama | undefined;
  let engine: Promise<Engine> | undefined;

  async function load(): Promise<Engine> {
    // First, so that nobody downloads a model that cannot run.
    llama = await startRuntime();
    closing.signal.throwIfAborted();
    return loadEngine(llama, await install({ ...options, checkpoint, signal: closing.signal }));
  }

  async function answer(request: ChatRequest, signal: AbortSignal): Promise<Reply> {
    signal.throwIfAborted();
    engine ??= load();
    const generate = await engine.catch((error) => {
      throw new EndpointError(errorMessage(error), { fatal: true, cause: error });
    });
    return generate(request, signal).catch((error) => {
      throw new EndpointError(`The embedded model failed: ${errorMessage(error)}`, { cause: error });
    });
  }

  async function chat(request: ChatRequest, signal: AbortSignal): Promise<Reply> {
    if (request.tools?.length) {
      throw new EndpointError('The embedded model has no tool calling. Set `tools: text` or `tools: off`.', {
        fatal: true,
      });
    }
    return runAbortable([signal, closing.signal], (own) => slot(answer, request, own));
  }

  return {
    chat,
    relay: (request, signal) => relayToEmbedded(chat, request, signal),
    vacancy: () => slot(() => {}),
    async close() {
      closing.abort(new EndpointError('The embedded model is closed.', { fatal: true }));
      // In its turn: native code must not be running when its memory is freed.
      await slot(() => llama?.dispose());
    },
  };
}
