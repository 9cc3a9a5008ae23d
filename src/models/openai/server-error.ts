import type { Message } from '../../core/chat.ts';
import { parseJson } from '../../util/files.ts';
import { keepAlphanumerics, oneLine } from '../../util/text.ts';
import { isObject } from '../../util/values.ts';
import { isFilterCode } from './finish-reasons.ts';
import type { SecretMask } from './secrets.ts';
import { asObject, asObjects, asText, type Json } from './wire.ts';

const READ_CHARACTERS = 1000;
const SHOWN_CHARACTERS = 200;
/** This many letters and digits in a row, shared with the request, are a quotation of it. */
const QUOTE_LENGTH = 16;
const GAP = '…';

/** By code or type, the status that an error would have had if it had come before the 200. */
const IMPLIED_STATUSES = new Map([
  ['context_length_exceeded', 400],
  ['exceed_context_size_error', 400],
  ['tool_use_failed', 400],
  ['rate_limit_exceeded', 429],
  ['rate_limit_error', 429],
  ['invalid_request_error', 400],
]);

/** A server's error, whichever shape it came in, without anything that it quotes from the request. */
export interface ServerError {
  /** Its message, type and code, to be matched. */
  words: string;
  /** The field that it blames, if it names one apart from its message. */
  param: string;
  /** The HTTP status. For an error inside a 200, the one that it names or implies, or else 500. */
  status: number;
  /** False where that 500 is only our assumption. */
  statusKnown: boolean;
  /** Its code says that a content filter stopped the request. */
  filtered: boolean;
  /** Its message, safe to show. */
  shown: string;
}

/** Compares letters and digits alone, since a server may escape or reflow what it quotes. */
function withoutQuotes(said: string, messages: Message[]): string {
  const sent = messages.flatMap((message) =>
    message.role === 'assistant'
      ? [
          message.content,
          message.reasoning ?? '',
          ...(message.tool_calls ?? []).map((call) => call.arguments),
        ]
      : [message.content],
  );
  // Validators append the whole offending input.
  let text = said.replace(/\b(flagged_)?input(_value=|\\?["']:).*/s, GAP).replace(/\\+[nrt]/g, ' ');
  for (const short of sent) {
    if (short.length >= 8 && keepAlphanumerics(short).length < QUOTE_LENGTH)
      text = text.replaceAll(short, GAP);
  }
  const haystack = keepAlphanumerics(sent.join(' ').replace(/\\+[nrt]/g, ' '));
  const letters = [...text.matchAll(/[\p{L}\p{N}]/gu)];
  const characters = text.split('');
  for (let start = 0; start + QUOTE_LENGTH <= letters.length; start++) {
    const run = letters.slice(start, start + QUOTE_LENGTH);
    if (haystack.includes(run.join(''))) characters.fill(GAP, run[0]?.index, (run.at(-1)?.index ?? 0) + 1);
  }
  return characters.join('');
}

function readMessage(error: unknown): string {
  if (typeof error === 'string') return error;
  if (Array.isArray(error)) return error.slice(0, 8).map(readMessage).join('; ');
  if (!isObject(error)) return '';
  const { loc, msg, message, detail, metadata } = error;
  if (Array.isArray(loc)) return `${loc.join('.')}: ${asText(msg)}`;
  // OpenRouter passes its provider's own error on as text.
  const raw = asText(asObject(metadata).raw);
  const passedOn = raw && `: ${readMessage(parseJson(raw) ?? raw)}`;
  return readMessage(message ?? detail ?? error.error) + passedOn;
}

function findStatus({ code, status_code, type }: Json): number | undefined {
  const named = [code, status_code].find((value) => /^[45]\d\d$/.test(String(value)));
  return named ? Number(named) : (IMPLIED_STATUSES.get(asText(code)) ?? IMPLIED_STATUSES.get(asText(type)));
}

export function parseServerError(
  text: string,
  messages: Message[],
  mask: SecretMask,
  http = 200,
): ServerError {
  const parsed = parseJson(text);
  const body = asObjects(parsed)[0] ?? asObject(parsed);
  const error = [body.error, asObjects(body.choices)[0]?.error].find(isObject) ?? body;
  const plain = /^\s*</.test(text) ? (/<title>([^<]*)/i.exec(text)?.[1] ?? '') : text;
  const whole = typeof parsed === 'object' ? readMessage(error) : plain;
  const said = withoutQuotes(mask.inError(whole).slice(0, READ_CHARACTERS), messages);
  // Nothing after a quotation is shown, since parts of one can escape the comparison.
  const line = oneLine(said.replace(/…[\s\S]*/, GAP));
  const status = http < 300 ? findStatus(error) : http;
  return {
    words: `${said} ${asText(error.type)} ${asText(error.code)}`,
    param: asText(error.param),
    status: status ?? 500,
    statusKnown: status !== undefined,
    filtered: [error.code, error.type, asObject(error.innererror).code].map(asText).some(isFilterCode),
    shown: line.length > SHOWN_CHARACTERS ? line.slice(0, SHOWN_CHARACTERS) + GAP : line.replace(/\.$/, ''),
  };
}
