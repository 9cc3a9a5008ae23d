import type { Message, Reply } from '../../core/chat.ts';
import { parseJson } from '../../util/files.ts';
import { oneLine } from '../../util/text.ts';
import { withHeaderCost } from './bill.ts';
import type { Answer } from './connection.ts';
import { classifyFault, type Fault, isFiltered, type RequestFacts } from './faults.ts';
import type { SecretMask } from './secrets.ts';
import { parseServerError } from './server-error.ts';
import { isEventStream, readEvents } from './stream.ts';
import { emptyReply, isObject, type ReplyFormat } from './wire.ts';

/** What is known of the request that was answered. */
interface Asked {
  wire: ReplyFormat;
  messages: Message[];
  mask: SecretMask;
  about: RequestFacts;
}

/** What to make of one HTTP answer, streamed or not. */
export function readAnswer(answer: Answer, { wire, messages, mask, about }: Asked): Reply | Fault {
  if ('failure' in answer) return { kind: answer.failure, reason: answer.reason };
  let { status, headers, text, seconds } = answer;
  let unusable = '';
  if (status < 300) {
    const streamed = isEventStream(text);
    const masked = mask.inReply(text);
    const body = streamed ? wire.assemble(readEvents(masked)) : parseJson(masked);
    const other = streamed && typeof body === 'string' ? body : 'the reply is not a JSON completion';
    const read = isObject(body) && !body.error ? wire.read(body, { messages }) : other;
    if (typeof read !== 'string') return { ...withHeaderCost(read, headers), seconds };
    unusable = oneLine(mask.inError(read)).slice(0, 80);
    // A torn body is the model's own text, which may restate the question.
    if (!isObject(body)) text = '';
    else if (streamed) text = JSON.stringify(body);
  }
  const serverError = parseServerError(text, messages, mask);
  if (isFiltered(status, serverError)) return { ...emptyReply('refused'), seconds };
  serverError.shown ||= unusable;
  return classifyFault(status, headers, serverError, about);
}
