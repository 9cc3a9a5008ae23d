export type SetupErrorCode =
  | 'INVALID_SETUP'
  | 'INVALID_OPTION'
  | 'INVALID_DATA'
  | 'INVALID_RESULTS'
  | 'INVALID_BASELINE'
  | 'DOWNLOAD_FAILED'
  | 'FOLDER_LOCKED'
  | 'WRITE_FAILED';

/** The user asked for something that cannot run. The message is shown as it is, and the exit code is 2. */
export class SetupError extends Error {
  override name = 'SetupError';
  readonly code: SetupErrorCode;

  constructor(message: string, code: SetupErrorCode = 'INVALID_SETUP', cause?: unknown) {
    super(message, cause === undefined ? {} : { cause });
    this.code = code;
  }
}

/** A request got no usable reply, through no fault of the model. It becomes an `error` row, never a score. */
export class EndpointError extends Error {
  override name = 'EndpointError';
  readonly code: 'REQUEST_FAILED' | 'ENDPOINT_UNUSABLE';
  /** No later request can succeed either: a bad key, a spent quota, a dead server, a full disk. */
  readonly fatal: boolean;

  constructor(message: string, { fatal = false, ...options }: { fatal?: boolean; cause?: unknown } = {}) {
    super(message, options);
    this.code = fatal ? 'ENDPOINT_UNUSABLE' : 'REQUEST_FAILED';
    this.fatal = fatal;
  }
}

/** `maxCost` stands in the way of a request. */
export class BudgetError extends EndpointError {
  constructor(message: string) {
    super(message, { fatal: true });
  }
}

/** The server no longer has the earlier reply that a request goes on from. */
export class LostThreadError extends EndpointError {}

/** The provider's content filter stopped a request, which ends its whole case as `refused`. */
export class RefusalError extends Error {
  override name = 'RefusalError';
  readonly code = 'CONTENT_FILTERED';
}

/** The task's own code, such as a scorer or a tool, failed on one case. It becomes an `error` row, never a score. */
export class TaskError extends Error {
  override name = 'TaskError';
  readonly code = 'TASK_FAILED';
}

export function errorMessage(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}
