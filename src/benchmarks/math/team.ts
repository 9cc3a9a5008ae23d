import { type Roster, selectMembers } from '../../core/roster.ts';

const READ = 'restate the problem and name what is asked for';
const DECOMPOSE = 'number the steps of a solution, without computing anything';
const SET_UP = 'set the problem up in symbols';
const UNITS = 'bring all quantities to the same units';
const COMPUTE = 'carry out the steps, without boxing an answer';
const ARITHMETIC = 'redo one to three of the steps';
const ALTERNATIVE = 'solve the problem by a different method';
const SIMPLIFY = 'reduce the result to its simplest form';

// biome-ignore format: one member a line reads as the table that it is
const STAGES = [
  { role: 'problem_reader', from: 8, duty: READ, withoutTaskTools: true },
  { role: 'decomposer', from: 4, duty: DECOMPOSE, withoutTaskTools: true },
  { role: 'algebraist', from: 8, duty: SET_UP },
  { role: 'unit_normalizer', from: 10, duty: UNITS },
  { role: 'computer', from: 2, duty: COMPUTE },
  { role: 'arithmetic_checker', from: 8, duty: ARITHMETIC },
  { role: 'checker', from: 4, duty: 'derive the result another way, without boxing an answer' },
  { role: 'alternative_solver', from: 8, duty: ALTERNATIVE },
  { role: 'simplifier', from: 10, duty: SIMPLIFY },
];

// biome-ignore format: as above
const WORKERS = [
  { role: 'decomposer_worker', from: 4, duty: DECOMPOSE },
  { role: 'computation_worker', from: 2, duty: COMPUTE },
  { role: 'verifier_worker', from: 4, duty: 'derive the result again, independently', answers: true },
  { role: 'problem_reader_worker', from: 8, duty: READ },
  { role: 'algebraist_worker', from: 8, duty: SET_UP },
  { role: 'arithmetic_check_worker', from: 8, duty: ARITHMETIC },
  { role: 'alternative_solver_worker', from: 8, duty: ALTERNATIVE },
  { role: 'unit_normalizer_worker', from: 10, duty: UNITS },
  { role: 'simplifier_worker', from: 10, duty: SIMPLIFY },
];

export function team(size: number): Roster {
  const verifier = {
    role: 'verifier',
    duty: 'reconcile the results and box the answer',
    withoutTaskTools: size > 4,
  };
  const stages = [...selectMembers(STAGES, size), verifier];
  return { stages, workers: selectMembers(WORKERS, size), turnCap: size > 2 ? 18 : 9, label: 'PROBLEM' };
}
