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

export function describeTeam(team: TeamShape): string {
  const { family, roles } = team;
  return `A team of language-model agents answers ${nameQuestions(team)}. ${FLOWS[family]} Its roles: ${roles.join(', ')}.`;
}

/** Who hands work to whom: a chain, or a manager and its workers. A role is downstream at most once, after its upstream. */
export function listEdges({ family, roles }: TeamShape): [upstream: string, downstream: string][] {
  return roles.slice(1).map((role, index) => [roles[family === 'centralized' ? 0 : index] as string, role]);
}

/** The roles whose output this one works from. A manager and its workers work from each other's. */
export function listSources(team: TeamShape, role: string): string[] {
  return listEdges(team).flatMap(([upstream, downstream]) => {
    if (downstream === role) return [upstream];
    return team.family === 'centralized' && upstream === role ? [downstream] : [];
  });
}
