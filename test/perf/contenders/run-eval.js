import { gpqa, runEval } from 'vitest-proctor';

await runEval(gpqa());
