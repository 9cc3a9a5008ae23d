import { randomBytes } from 'node:crypto';

// A request to the address of a case is counted where it arrives. Whatever sees it leave must let it pass.

const TOKEN_BYTES = 18;
const TOKEN_PATH = new RegExp(`^/[\\da-f]{${2 * TOKEN_BYTES}}/`);

/** The origins at which cases are listening. */
export const openOrigins = new Set<string>();

export function createToken(): string {
  return randomBytes(TOKEN_BYTES).toString('hex');
}

/** Also true for the address of a case that has ended. */
export function isCaseAddress({ origin, hostname, pathname }: URL): boolean {
  return openOrigins.has(origin) || (hostname === '127.0.0.1' && TOKEN_PATH.test(pathname));
}
