import { unescape as decode } from 'node:querystring';
import { type Model, STAND_IN_KEY } from '../../core/chat.ts';
import { findSecrets } from './secrets.ts';

/** How requests to one base URL are authorized. */
export interface Credentials extends Required<Pick<Model, 'authorize'>> {
  /** The base URL without its login or query. */
  name: string;
  authorization: string | null;
  secrets: string[];
}

/** A header that holds the stand-in gets the real key, or goes if there is none. A key of the agent's own stays. */
function withKey(
  own: Record<string, string>,
  key: string | undefined,
  authorization: string | null,
): Record<string, string> {
  const headers = Object.entries(own).flatMap(([name, value]): [string, string][] => {
    if (!value.includes(STAND_IN_KEY)) return [[name, value]];
    const real = name === 'authorization' ? authorization : key && value.replace(STAND_IN_KEY, () => key);
    return real ? [[name, real]] : [];
  });
  const hasKey = findSecrets('', own).length > 0;
  return Object.fromEntries(
    hasKey || !authorization ? headers : [...headers, ['authorization', authorization]],
  );
}

export function readCredentials(baseUrl: string, key?: string): Credentials {
  const url = new URL(baseUrl);
  const name = url.origin + url.pathname.replace(/\/+$/, '');
  const login = [url.username, url.password].map((part) => decode(part));
  const basic = login.some(Boolean) ? Buffer.from(login.join(':')).toString('base64') : undefined;
  const authorization = basic ? `Basic ${basic}` : key ? `Bearer ${key}` : null;
  return {
    name,
    authorization,
    secrets: [key, basic, ...login, ...url.searchParams.values()].flatMap((secret) => secret || []),
    authorize(path, headers) {
      const target = new URL(name + path);
      for (const [field, value] of url.searchParams)
        if (!target.searchParams.has(field)) target.searchParams.set(field, value);
      return { url: target, headers: withKey(headers, key, authorization) };
    },
  };
}
