/** The user asked for something that cannot run. The message is shown as it is, and the exit code is 2. */
export class SetupError extends Error {
  override name = 'SetupError';
}

/** A request got no usable reply, through no fault of the model. It becomes an `error` row, never a score. */
export class EndpointError extends Error {
  override name = 'EndpointError';
  /** No later request can succeed either: a bad key, a spent quota, a dead server, a full disk. */
  readonly fatal: boolean;

  constructor(message: string, { fatal = false }: { fatal?: boolean } = {}) {
    super(message);
    this.fatal = fatal;
  }
}

/** The provider's content filter stopped a request, which ends its whole case as `refused`. */
export class RefusalError extends Error {
  override name = 'RefusalError';
}

export function errorMessage(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}
