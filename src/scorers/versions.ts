/** Raise a scorer's version whenever it comes to score some answer differently. */
const VERSIONS = {
  exact: 2,
  includes: 2,
  tokenF1: 2,
  numeric: 2,
  mathEquivalent: 2,
  judge: 2,
  calledTools: 1,
  calledBefore: 1,
  byField: 1,
};

/** The `settings` of a built-in scorer. They hold its version, so that a new one shows among the set-up changes. */
export function builtInSettings(kind: keyof typeof VERSIONS, options: object = {}): Record<string, unknown> {
  return { kind, ...options, builtInVersion: VERSIONS[kind] };
}
