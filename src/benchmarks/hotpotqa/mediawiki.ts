import { json } from 'node:stream/consumers';
import { z } from 'zod';
import { errorMessage } from '../../util/errors.ts';
import { download, HttpStatusError, readWait } from '../../util/http.ts';
import { retry } from '../../util/retry.ts';
import { oneLine } from '../../util/text.ts';

/** Wikimedia refuses clients that do not say what they are. */
const USER_AGENT = 'vitest-proctor (a bot that evaluates language models on HotpotQA)';
const ATTEMPTS = 4;
/** The API reports its errors with status 200. These are worth another attempt. */
const BUSY = /^(?:ratelimited|maxlag|internal_api_error|cirrussearch-(?:too-busy|backend)-error)/;
/** These ones blame the words searched for. */
const BAD_SEARCH = /too[-_]long|syntax|too-complex|parse-error/;

/** A flag that is set is `true` in format 2, and an empty string in format 1. */
const flag = z
  .union([z.boolean(), z.literal('')])
  .optional()
  .transform((value) => value === true || value === '');

const pageSchema = z
  .object({
    title: z.string(),
    /** The rank in a search. Pages come in another order. */
    index: z.number().default(0),
    extract: z.string().optional(),
    pageprops: z.object({ disambiguation: flag }).optional(),
    missing: flag,
    invalid: flag,
    special: flag,
  })
  .refine((page) => page.extract !== undefined || page.missing || page.invalid || page.special);

const pagesSchema = z.union([z.array(pageSchema), z.record(z.string(), pageSchema).transform(Object.values)]);

const replySchema = z.union([
  z.object({ error: z.object({ code: z.string(), info: z.string().default('') }) }),
  z
    .object({ batchcomplete: flag, query: z.object({ pages: pagesSchema.optional() }).optional() })
    // With no pages, only this flag tells "nothing found" from some other server's JSON.
    .refine((reply) => reply.batchcomplete || reply.query?.pages !== undefined),
]);

export type Page = z.infer<typeof pageSchema>;

/** The pages that exist, or why the API would not run the search. */
export type QueryResult = { pages: Page[] } | { refusal: string };

type Failure = { failure: string; mayPass: boolean; cause?: unknown; retryAfterSeconds?: number };

export interface Patience {
  /** For one attempt. */
  timeoutMs: number;
  /** Before the second attempt. Each later wait is twice as long. */
  backOffMs: number;
}

function readReply(body: unknown, isSearch: boolean): QueryResult | Failure {
  const { data, error: cause } = replySchema.safeParse(body);
  if (!data)
    return { failure: 'the reply is not that of a MediaWiki API with TextExtracts', mayPass: false, cause };
  if ('error' in data) {
    const { code, info } = data.error;
    if (isSearch && BAD_SEARCH.test(code)) return { refusal: info || code };
    return { failure: `${code}: ${info}`, mayPass: BUSY.test(code) };
  }
  const pages: Page[] = data.query?.pages ?? [];
  return { pages: pages.filter(({ missing, invalid, special }) => !missing && !invalid && !special) };
}

async function attempt(url: URL, timeoutMs: number, signal: AbortSignal): Promise<QueryResult | Failure> {
  const deadline = new AbortController();
  const timer = setTimeout(() => deadline.abort(new Error(`no reply in ${timeoutMs / 1000} s`)), timeoutMs);
  const stop = AbortSignal.any([deadline.signal, signal]);
  let retryAfterSeconds: number | undefined;
  try {
    const body = await json(
      download(url.href, {
        headers: { 'user-agent': USER_AGENT },
        signal: stop,
        // A busy wiki also asks for a wait under status 200.
        onHeaders(headers) {
          retryAfterSeconds = readWait(headers);
        },
      }),
    );
    const reply = readReply(body, url.searchParams.has('gsrsearch'));
    return 'failure' in reply ? { ...reply, retryAfterSeconds } : reply;
  } catch (cause) {
    signal.throwIfAborted();
    if (cause instanceof SyntaxError) return { failure: 'the reply is not JSON', mayPass: false, cause };
    const mayPass = !(cause instanceof HttpStatusError) || cause.status === 429 || cause.status >= 500;
    // A host with several addresses fails with a code and no message.
    const failure = errorMessage(cause) || String((cause as NodeJS.ErrnoException).code);
    return { failure, mayPass, cause, retryAfterSeconds };
  } finally {
    clearTimeout(timer);
  }
}

/** One `action=query` for pages with their plain text. It throws when the wiki gives no usable reply. */
export async function queryPages(
  apiUrl: string,
  parameters: Record<string, string>,
  { timeoutMs, backOffMs }: Patience,
  signal: AbortSignal,
): Promise<QueryResult> {
  const url = new URL(apiUrl);
  const all = {
    action: 'query',
    format: 'json',
    formatversion: '2',
    prop: 'extracts|pageprops',
    ppprop: 'disambiguation',
    explaintext: '1',
    ...parameters,
  };
  for (const [name, value] of Object.entries(all)) url.searchParams.set(name, value);
  return retry(
    async (attempts) => {
      const result = await attempt(url, timeoutMs, signal);
      if (!('failure' in result)) return result;
      const { failure, cause, mayPass, retryAfterSeconds } = result;
      const tried = attempts > 1 ? ` after ${attempts} attempts` : '';
      const asked = retryAfterSeconds ? `, and it asks for a wait of ${retryAfterSeconds} s` : '';
      const message = oneLine(`Wikipedia at ${url.host} failed${tried}: ${failure}${asked}`);
      throw Object.assign(new Error(message, { cause }), { mayPass, retryAfterSeconds });
    },
    { attempts: ATTEMPTS, backOffMs, mayPass: (error) => Object(error).mayPass === true, signal },
  );
}
