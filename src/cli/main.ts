#!/usr/bin/env node
import { runProgram } from './program.ts';

// `proctor show ... | head` closes the pipe, which is no fault of ours.
process.stdout.on('error', (error: NodeJS.ErrnoException) => {
  if (error.code !== 'EPIPE') throw error;
});

// Node would exit with 1, which says that a gate failed.
process.on('uncaughtException', (error) => {
  console.error('vitest-proctor crashed:', error);
  process.exit(2);
});

await runProgram(process.argv.slice(2));
