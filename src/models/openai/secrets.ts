/** A shorter secret may be a stand-in such as "x" or "none", which is also a part of ordinary words. */
const SHORTEST_KEY = 8;
/** A model may well write a shorter one, such as "not-needed", by itself. */
const SHORTEST_KEY_IN_A_REPLY = 20;

/** Matches a character as it is, or as a URL, JSON or HTML would escape it, once or twice over. */
function spellings(character: string): string {
  if (/[a-z\d]/i.test(character)) return character;
  const point = character.codePointAt(0) ?? 0;
  const hex = point.toString(16);
  return `(?:${[
    String.raw`\\{0,3}\u{${hex}}`,
    [...Buffer.from(character)].map((byte) => `%(?:25)?0?${byte.toString(16)}`).join(''),
    String.raw`\\{1,2}u${hex.padStart(4, '0')}`,
    `&#(?:${point}|x${hex});`,
    ...(character === ' ' ? [String.raw`\+`] : []),
  ].join('|')})`;
}

/** Puts `***` in the place of keys and logins that a server has echoed. */
export interface SecretMask {
  inError(text: string): string;
  inReply(text: string): string;
}

const SECRET_NAME = /auth|key|token|secret|password|cookie|credential|^sig(nature)?$|^code$/i;

/** The key's id and the signature, in the `authorization` of a request to AWS. */
const SIGNED = /(?<=\b(?:Credential|Signature)=)\w+/g;

/** The credentials among a request's headers and query. */
export function findSecrets(url: string, headers: Record<string, string>): string[] {
  const query = new URLSearchParams(url.split('?').slice(1).join('?'));
  return [...Object.entries(headers), ...query]
    .filter(([name, value]) => SECRET_NAME.test(name) && value)
    .flatMap(([, value]) => value.match(SIGNED) ?? value.replace(/^(Bearer|Basic|Token) +/i, ''));
}

/** An agent sends the same key with every request, and its patterns are slow to build. */
let latest: { secrets: string; mask: SecretMask } | undefined;

export function maskSecrets(secrets: string[]): SecretMask {
  if (latest?.secrets !== secrets.join('\n'))
    latest = { secrets: secrets.join('\n'), mask: buildMask(secrets) };
  return latest.mask;
}

function buildMask(secrets: string[]): SecretMask {
  function masker(shortest: number): (text: string) => string {
    const long = secrets.filter(({ length }) => length >= shortest);
    const pattern = new RegExp(long.map((secret) => [...secret].map(spellings).join('')).join('|'), 'giu');
    return (text) => (long.length > 0 ? text.replace(pattern, '***') : text);
  }
  const withoutKeys = masker(SHORTEST_KEY);
  return {
    inError: (text) =>
      withoutKeys(text)
        .replace(/[^\s"'`:=,.]+/g, (word) => (secrets.includes(word) ? '***' : word))
        .replace(/\bsk-[\w*.-]+/g, '***')
        .replace(/\/\/[^\s/@]+@/g, '//'),
    inReply: masker(SHORTEST_KEY_IN_A_REPLY),
  };
}
