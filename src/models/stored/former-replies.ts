import type { RelayRequest, Reply } from '../../core/chat.ts';
import { hashJson } from '../../util/hash.ts';
import { isBinary } from '../openai/stream.ts';
import type { Journal } from './journal.ts';

/** How many failed attempts of an agent's own may stand between its replies. */
const MAX_FAILURES = 20;

/**
 * The reply to a request in a journal that holds it as a `value`, like any response of a service. Such a journal also
 * counts the attempts that failed, so the wanted reply is the nth of those that succeeded.
 */
export async function findFormerReply(
  journal: Journal | undefined,
  request: RelayRequest,
): Promise<Reply | undefined> {
  const { former } = request;
  if (!former || !journal?.readValue) return undefined;
  const { readRelayed, toHttpResult } = await import('../openai/relay.ts');
  const replies: Reply[] = [];
  for (let index = 0; index <= former.occurrence + MAX_FAILURES; index++) {
    const { status, headers, body, encoding } = Object(
      journal.readValue(hashJson({ remembered: former.keyOf(index) })),
    );
    if (status !== 200) continue;
    const type = headers['content-type'] ?? '';
    const text = Buffer.from(body, encoding).toString(isBinary(type) ? 'latin1' : 'utf8');
    const [result] = readRelayed(request, toHttpResult({ type, text, seconds: 0 }), {
      name: request.server ?? 'The server',
      secrets: [],
      proven: true,
    });
    if ('message' in result) replies.push({ ...result, source: 'journal' });
  }
  return replies[former.occurrence];
}
