import type { ChatRequest, Reply } from '../../core/chat.ts';
import type { EndpointOptions } from './options.ts';
import type { ServerError } from './server-error.ts';
import type { Json, WireFormat } from './wire.ts';
import { findFigure, says } from './wordings.ts';

/** Decides whether requests stream. The reply is the same either way, so no choice here is recorded with it. */
export interface Streaming {
  /** `plain` asks for no stream, if we are free to choose. */
  write(request: ChatRequest, plain?: boolean): Json;
  /** Says once if streaming seems to cost the token counts. */
  checkUsage(reply: Reply): void;
  /** Undefined for a refusal that is not about streaming. */
  remedy(
    serverError: ServerError,
    request: ChatRequest,
    sent: Json,
  ): 'resend' | { fatal: string } | undefined;
}

export function createStreaming(
  { stream = 'auto', model, notify }: EndpointOptions,
  wire: WireFormat,
): Streaming {
  const learned = { refused: false, required: false, optionsRefused: false, withoutUsage: false };

  function write({ extraBody = {} }: ChatRequest, plain = false): Json {
    const free = stream === 'auto' && !learned.refused && (learned.required || !plain);
    if (!('stream' in extraBody ? extraBody.stream : stream === 'on' || free)) return {};
    const options = learned.optionsRefused ? undefined : wire.streamOptions;
    return { stream: true, stream_options: extraBody.stream_options ?? options };
  }

  function learn(lesson: keyof typeof learned, notice?: string): 'resend' {
    if (notice && !learned[lesson]) notify(notice);
    learned[lesson] = true;
    return 'resend';
  }

  function remedy(
    serverError: ServerError,
    { extraBody = {} }: ChatRequest,
    sent: Json,
  ): ReturnType<Streaming['remedy']> {
    const owner = 'stream' in extraBody ? 'extraBody' : stream !== 'auto' && 'stream (EVAL_STREAM)';
    const refusal = (what: string): { fatal: string } => ({
      fatal: `${model} ${what} (${serverError.shown}). ${owner ? `Change or unset ${owner}.` : 'It refused to stream too.'}`,
    });
    if (!sent.stream) {
      if (!says(serverError, 'streamRequired')) return undefined;
      if (!owner && !learned.refused) return learn('required');
      // Fireworks also takes a lower token cap.
      return findFigure(serverError, 'capLimit') > 0 ? undefined : refusal('answers only as a stream');
    }
    if (sent.stream_options && !extraBody.stream_options && says(serverError, 'streamOptionsRefused'))
      return learn('optionsRefused');
    if (!says(serverError, 'streamRefused')) return undefined;
    if (owner) return refusal('refuses to stream');
    return learn('refused', `The server refused to stream (${serverError.shown}), so replies come whole.`);
  }

  function checkUsage({ usage, message }: Reply): void {
    if (usage || !(message.content || message.tool_calls)) return;
    learn(
      'withoutUsage',
      'A stream came without token counts. If all do, try stream: off (EVAL_STREAM=off).',
    );
  }

  return { write, checkUsage, remedy };
}
