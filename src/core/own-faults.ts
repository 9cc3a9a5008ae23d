// Throws that tell of the answer, and not of an outage or a bug.

/** From zod, the AI SDK, the openai client, LangChain and the OpenAI Agents SDK. */
const PARSE_ERRORS =
  /^(\$?ZodError|AI_(NoObjectGenerated|NoOutputGenerated|TypeValidation|JSONParse)Error|LengthFinishReasonError|OutputParserException|ModelBehaviorError)$/;
const MAX_CAUSES = 5;

/** The error, or the one behind it, that says that some text is not of the form that was wanted. */
export function findParseError(error: unknown, depth = 0): Error | undefined {
  if (!(error instanceof Object) || depth > MAX_CAUSES) return undefined;
  const { name, message, cause } = error as Error;
  const isJson = name === 'SyntaxError' && /JSON/.test(message);
  return isJson || PARSE_ERRORS.test(name) || PARSE_ERRORS.test(error.constructor?.name)
    ? (error as Error)
    : findParseError(cause, depth + 1);
}

/** Whether `JSON.parse(text)` throws this very error. */
export function isFromParsing(error: unknown, text: string): boolean {
  try {
    JSON.parse(text);
    return false;
  } catch (own) {
    return findParseError(error)?.message === (own as Error).message;
  }
}

/** From `expect`, in Vitest, Chai or Jest, or from `assert`. */
export function isFailedAssertion(error: unknown): error is Error {
  const { name, matcherResult, constructor: kind } = Object(error);
  return name === 'AssertionError' || kind?.name === 'JestExtendError' || matcherResult !== undefined;
}
