import { defaultRoster, type Member, type Roster } from '../../core/roster.ts';

const EVIDENCE = 'list the evidence for and against each option';

const DUTIES: Record<string, string> = {
  analyzer: 'set out the principles and work through each option, without picking one',
  evidence_gatherer: EVIDENCE,
  verifier: 'confirm the answer, or override it on a concrete error, and end with your answer line',
  analyzer_worker: 'set out the principles, work through each option and conclude',
  evidence_gatherer_worker: EVIDENCE,
};

/** The default roles, with duties that speak of options. */
export function team(size: number): Roster {
  const { stages, workers } = defaultRoster(size);
  const reword = (member: Member): Member => ({ ...member, duty: DUTIES[member.role] ?? member.duty });
  return { stages: stages.map(reword), workers: workers.map(reword), answerLine: true };
}
