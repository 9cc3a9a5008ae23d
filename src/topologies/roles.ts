import type { AgentOptions } from '../core/topology.ts';

export const TEAM_SIZES = [2, 4, 8, 10] as const;

interface Member {
  role: string;
  /** The smallest team that has this member. */
  from: number;
  /** Completes "Your part is to ...". */
  duty: string;
  withoutTaskTools?: AgentOptions['withoutTaskTools'];
}

/** In the order that they run. */
const STAGES: Member[] = [
  { role: 'question_clarifier', from: 8, duty: 'restate the question, define its terms and name its field' },
  {
    role: 'analyzer',
    from: 4,
    duty: 'set out the principles and work through each option, without picking one',
  },
  { role: 'domain_expert', from: 8, duty: 'give three to five lines of specialist background' },
  { role: 'evidence_gatherer', from: 10, duty: 'list the evidence for and against each option' },
  { role: 'solver', from: 2, duty: 'solve the problem and commit to an answer' },
  {
    role: 'alternative_explorer',
    from: 8,
    duty: 'weigh the answers that were passed over, then keep or switch',
  },
  { role: 'critic', from: 4, duty: 'find errors and defend what was rejected, without picking an answer' },
  { role: 'consistency_checker', from: 8, duty: 'flag contradictions in the work so far' },
  {
    role: 'confidence_reporter',
    from: 10,
    duty: 'rate the confidence and name the strongest objection',
    withoutTaskTools: true,
  },
  {
    role: 'verifier',
    from: 2,
    duty: 'confirm the answer, or override it on a concrete error, and end with your answer line',
  },
];

const WORKERS: Member[] = [
  { role: 'analyzer_worker', from: 4, duty: 'set out the principles, work through each option and conclude' },
  { role: 'solver_worker', from: 2, duty: 'solve the problem and commit to an answer' },
  { role: 'verifier_worker', from: 4, duty: 'check the proposed answer against the analysis' },
  { role: 'domain_expert_worker', from: 8, duty: 'give three to five lines of specialist background' },
  { role: 'alternative_solver_worker', from: 8, duty: 'solve the problem again by another route' },
  { role: 'critic_worker', from: 8, duty: 'find errors and defend what was rejected' },
  { role: 'consistency_check_worker', from: 8, duty: 'flag contradictions in the work so far' },
  { role: 'evidence_gatherer_worker', from: 10, duty: 'list the evidence for and against each option' },
  {
    role: 'confidence_reporter_worker',
    from: 10,
    duty: 'rate the confidence and name the strongest objection',
    withoutTaskTools: true,
  },
];

export function listStages(size: number): Member[] {
  return STAGES.filter(({ from }) => from <= size);
}

export function planCrew(size: number): { manager: string; workers: Member[]; turnCap: number } {
  return {
    manager: size > 4 ? `manager_r${size}` : 'manager',
    workers: WORKERS.filter(({ from }) => from <= size),
    turnCap: size > 2 ? 16 : 8,
  };
}

export function seats(size: number): number[] {
  return Array.from({ length: size }, (_, seat) => seat);
}
