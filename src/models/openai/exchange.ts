import type { Message, Reply } from '../../core/chat.ts';
import { parseJson } from '../../util/files.ts';
import { oneLine } from '../../util/text.ts';
import { isObject } from '../../util/values.ts';
import { withHeaderCost } from './bill.ts';
import type { HttpResult } from './connection.ts';
import { classifyFault, type Fault, isFiltered, type RequestFacts } from './faults.ts';
import { isFilterCode } from './finish-reasons.ts';
import type { SecretMask } from './secrets.ts';
import { parseServerError, type ServerError } from './server-error.ts';
import { assembleStream } from './stream.ts';
import { asObject, asText, emptyReply, malformedCallReply, type ReplyFormat } from './wire.ts';
import { says } from './wordings.ts';

/** What is known of the request that was answered. */
interface Asked {
  wire: ReplyFormat;
  messages: Message[];
  mask: SecretMask;
  about: RequestFacts;
}

/** The reply that an error stands for, when it tells of the model or a filter rather than of a fault. */
function readResult(
  serverError: ServerError,
  { hasTools }: RequestFacts,
): Omit<Reply, 'seconds'> | undefined {
  if (isFiltered(serverError)) return emptyReply('refused');
  if (says(serverError, 'capSpent')) return emptyReply('length');
  const malformed = says(serverError, 'malformedCall') || (hasTools && says(serverError, 'unparsedOutput'));
  return malformed ? malformedCallReply() : undefined;
}

/** What to make of one HTTP answer, streamed or not. */
export function readHttpResult(answer: HttpResult, { wire, messages, mask, about }: Asked): Reply | Fault {
  if ('failure' in answer) return { kind: answer.failure, reason: answer.reason };
  let { status, headers, text, seconds, cut } = answer;
  const assembled = status < 300 ? assembleStream(wire, text) : undefined;
  const streamed = assembled !== undefined;
  let unusable = '';
  if (status < 300) {
    if (typeof assembled === 'string' && cut)
      return { kind: cut.failure, reason: cut.reason, seconds, streamed };
    // Masked only once it is whole, since a key may be split between events.
    if (isObject(assembled)) text = JSON.stringify(assembled);
    const body = typeof assembled === 'string' ? undefined : parseJson(mask.inReply(text));
    const other = typeof assembled === 'string' ? assembled : 'the reply is not a JSON completion';
    // A response that a filter has failed is billed all the same.
    const isReply =
      isObject(body) && (!body.error || (body.usage && isFilterCode(asText(asObject(body.error).code))));
    const read = isReply ? wire.read(body, { messages }) : other;
    const shorten = (reason: string): string => oneLine(mask.inError(reason)).slice(0, 80);
    if (typeof read !== 'string') {
      const fault =
        read.fault && `${about.server} gave a reply that cannot be scored: ${shorten(read.fault)}.`;
      return { ...withHeaderCost(read, headers), seconds, ...(fault && { fault }) };
    }
    unusable = shorten(read);
    // A torn body is the model's own text, which may restate the question.
    if (!isObject(body)) text = '';
  }
  const serverError = parseServerError(text, messages, mask, status);
  const result = readResult(serverError, about);
  if (result) return { ...result, seconds };
  serverError.shown ||= unusable;
  const unexplained = streamed && !serverError.statusKnown;
  return { ...classifyFault(status, headers, serverError, about), seconds, streamed, unexplained };
}
