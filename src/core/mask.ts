/** These hold our own words or the user's names, which readers and baselines rely on. */
const STRUCTURE = /^(id|role|name|status|finish|rule|topology|domain|questionHash)$/;

/** A key as it stands, and as JSON and a URL would write it. */
export function listSpellings(secret: string): string[] {
  return [
    ...new Set([
      secret,
      JSON.stringify(secret).slice(1, -1),
      encodeURIComponent(Buffer.from(secret).toString()),
    ]),
  ];
}

/** A copy of plain JSON with `[hidden]` for each of `secrets` in its text. */
export function hideSecrets<T>(value: T, secrets: string[]): T {
  if (secrets.length === 0) return value;
  const spellings = secrets.flatMap(listSpellings).sort((a, b) => b.length - a.length);
  const hideInText = (text: string): string =>
    spellings.reduce((rest, secret) => rest.replaceAll(secret, '[hidden]'), text);

  function hide(part: unknown): unknown {
    if (typeof part === 'string') return hideInText(part);
    if (!(part instanceof Object)) return part;
    if (Array.isArray(part)) return part.map(hide);
    const fields = Object.entries(part).map(([field, inner]) =>
      STRUCTURE.test(field) && typeof inner === 'string' ? [field, inner] : [field, hide(inner)],
    );
    return Object.fromEntries(fields);
  }
  return hide(value) as T;
}
