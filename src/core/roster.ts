/** One role of a pipeline or of a manager's team. */
export interface Member {
  role: string;
  /** Completes "Your part is to ...". */
  duty: string;
  withoutTaskTools?: boolean;
  /** It gets the output contract. The last stage and the manager always do. */
  answers?: boolean;
}

/** The roles that the built-in topologies have for a task, at one team size. */
export interface Roster {
  /** The stages of `sequential`, in the order that they run. */
  stages: Member[];
  /** The workers of `centralized`. */
  workers: Member[];
  /** Requests allowed to a manager and its workers together. Default: 8 in a team of two, else 16. */
  turnCap?: number;
  /** Requests allowed to a replica of `independent`. Default: 8. */
  replicaRequests?: number;
  /** What stands above the question in a stage's message. Default: `QUESTION`. */
  label?: string;
  /** Agents are told to end on an answer line, and replies are scored with their topology's markers in them. */
  answerLine?: boolean;
}

/** The members that a team of this size has. `from` is the smallest team that has a member. */
export function selectMembers(members: (Member & { from: number })[], size: number): Member[] {
  return members.filter(({ from }) => from <= size);
}

const SOLVE = 'solve the problem and commit to an answer';
const BACKGROUND = 'give three to five lines of specialist background';
const EVIDENCE = 'list the evidence for and against each likely answer';
const CONTRADICTIONS = 'flag contradictions in the work so far';
const CONFIDENCE = 'rate the confidence and name the strongest objection';

// biome-ignore format: one member a line reads as the table that it is
const STAGES = [
  { role: 'question_clarifier', from: 8, duty: 'restate the question, define its terms and name its field' },
  { role: 'analyzer', from: 4, duty: 'set out the facts and principles that decide it, without answering' },
  { role: 'domain_expert', from: 8, duty: BACKGROUND },
  { role: 'evidence_gatherer', from: 10, duty: EVIDENCE },
  { role: 'solver', from: 2, duty: SOLVE },
  { role: 'alternative_explorer', from: 8, duty: 'weigh the answers that were passed over, then keep or switch' },
  { role: 'critic', from: 4, duty: 'find errors and defend what was rejected, without picking an answer' },
  { role: 'consistency_checker', from: 8, duty: CONTRADICTIONS },
  { role: 'confidence_reporter', from: 10, duty: CONFIDENCE, withoutTaskTools: true },
  { role: 'verifier', from: 2, duty: 'confirm the answer, or override it on a concrete error, and give the final answer' },
];

// biome-ignore format: as above
const WORKERS = [
  { role: 'analyzer_worker', from: 4, duty: 'set out the facts and principles that decide it, and conclude' },
  { role: 'solver_worker', from: 2, duty: SOLVE },
  { role: 'verifier_worker', from: 4, duty: 'check the proposed answer against the analysis', answers: true },
  { role: 'domain_expert_worker', from: 8, duty: BACKGROUND },
  { role: 'alternative_solver_worker', from: 8, duty: 'solve the problem again by another route' },
  { role: 'critic_worker', from: 8, duty: 'find errors and defend what was rejected' },
  { role: 'consistency_check_worker', from: 8, duty: CONTRADICTIONS },
  { role: 'evidence_gatherer_worker', from: 10, duty: EVIDENCE },
  { role: 'confidence_reporter_worker', from: 10, duty: CONFIDENCE, withoutTaskTools: true },
];

export function defaultRoster(size: number): Roster {
  return { stages: selectMembers(STAGES, size), workers: selectMembers(WORKERS, size) };
}
