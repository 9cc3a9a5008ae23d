import type { SetupRecord } from '../core/setup.ts';
import { formatList } from '../util/text.ts';

type Parts = Record<string, Record<string, string>>;

/** These hold hashes, which would tell a reader nothing. */
const HASHED = ['prompts', 'scorers', 'task_tools'];

function listDifferentKeys(before: object, after: object): string[] {
  const read = (record: object, key: string): string => JSON.stringify(Reflect.get(record, key) ?? null);
  return Object.keys({ ...after, ...before }).filter((key) => read(before, key) !== read(after, key));
}

/** `kind` is `tool` or `scorer`. */
function listPartChanges(kind: string, before: Parts | undefined, after: Parts | undefined): string[] {
  if (!before || !after) return [];
  return listDifferentKeys(before, after).map((name) => {
    const [was, is] = [before, after].map((parts) => (Object.hasOwn(parts, name) ? parts[name] : undefined));
    if (!was || !is) return `${kind} ${name} ${is ? 'added' : 'removed'}`;
    const keys = listDifferentKeys(was, is);
    return `${kind} ${name} ${keys.includes('kind') ? 'replaced' : `changed (${keys.join(', ')})`}`;
  });
}

/** Without the sampling of the requests that we write, for an agent, which writes its own. */
export function withoutUnsent(setup: SetupRecord): SetupRecord {
  const { api, temperature, top_p, max_tokens, extra_body, tools, ...sent } = setup;
  return setup.agent ? (sent as SetupRecord) : setup;
}

export function listSetupChanges(earlier: SetupRecord, later: SetupRecord): string[] {
  const flatten = ({ task_about, ...setup }: SetupRecord): object => ({
    extractor_version: 1,
    pass_when: 'first',
    ...task_about,
    ...setup,
  });
  const [before, after] = [flatten(withoutUnsent(earlier)), flatten(withoutUnsent(later))];
  const show = (record: object, field: string): string => {
    const value = Reflect.get(record, field) ?? null;
    return typeof value === 'string' ? value : JSON.stringify(value);
  };
  const roles = listDifferentKeys(later.prompts, earlier.prompts);
  const [was, is] = [earlier, later].map(({ scorers = {} }) => Object.keys(scorers)[0]);
  return [
    ...listDifferentKeys(before, after)
      .filter((field) => !HASHED.includes(field))
      .map((field) => {
        const change = `${field} ${show(before, field)} → ${show(after, field)}`;
        return field.startsWith('shuffle') ? `option order (${change})` : change;
      }),
    ...(roles.length > 0 ? [`prompts (${formatList(roles)})`] : []),
    ...listPartChanges('tool', earlier.task_tools, later.task_tools),
    ...listPartChanges('scorer', earlier.scorers, later.scorers),
    ...(was && is && was !== is && !later.pass_when ? [`deciding scorer ${was} → ${is}`] : []),
  ];
}
