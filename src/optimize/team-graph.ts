import type { Family, TeamShape } from './method.ts';

const FLOWS: Record<Family, string> = {
  single: 'One agent reads the question and answers it.',
  independent:
    'Several agents share one prompt and answer without seeing each other. The commonest answer wins.',
  sequential:
    "The roles run once each, in order. Each reads the question and all earlier outputs, and only the last one's answer counts.",
  centralized:
    'The first role is a manager, which hands work to the others, reads their reports and gives the final answer.',
  decentralized:
    "Several agents share one prompt. They answer, read each other's replies and may revise. The commonest final answer wins.",
};

export function nameQuestions({ task }: TeamShape): string {
  return task === 'gpqa' ? 'multiple-choice questions' : `the questions of a task named "${task}"`;
}

export function formatTeam(team: TeamShape): string {
  const { family, roles, feeds = {} } = team;
  if (family === 'agent')
    return `A program answers ${nameQuestions(team)}, with a language model and perhaps tools. Its prompts, called roles here: ${roles.join(', ')}.`;
  const handOffs = Object.entries(feeds).flatMap(([role, readers]) =>
    readers.map((reader) => `The output of ${role} goes to ${reader}.`),
  );
  const flow = family === 'custom' ? handOffs : [FLOWS[family]];
  return [
    `A team of language-model agents answers ${nameQuestions(team)}.`,
    ...flow,
    `Its roles: ${roles.join(', ')}.`,
  ].join(' ');
}

/** For the methods that judge a role by what the next one makes of its output. */
export function findFlowLack({ family, roles, feeds }: TeamShape): string | undefined {
  if (family === 'agent') return "each role's own turns and who reads them, which an agent does not show";
  return roles.length > 1 && !feeds
    ? 'to know which role feeds which, and the topology declares no feeds'
    : undefined;
}

export function listReaders({ feeds = {} }: TeamShape, role: string): string[] {
  return Object.hasOwn(feeds, role) ? (feeds[role] as string[]) : [];
}

/** The hand-offs as a tree: a role is downstream at most once, of the first that feeds it, and after that one. */
export function listEdges(team: TeamShape): [upstream: string, downstream: string][] {
  const reached = new Set<string>();
  function visit(role: string): [string, string][] {
    reached.add(role);
    return listReaders(team, role).flatMap((reader): [string, string][] =>
      reached.has(reader) ? [] : [[role, reader], ...visit(reader)],
    );
  }
  const unfed = team.roles.filter((role) => listSources(team, role).length === 0);
  return [...unfed, ...team.roles].flatMap((role) => (reached.has(role) ? [] : visit(role)));
}

/** The other roles whose output this one works from. */
export function listSources(team: TeamShape, role: string): string[] {
  return team.roles.filter((other) => other !== role && listReaders(team, other).includes(role));
}
