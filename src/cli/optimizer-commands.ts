import type { Command } from 'commander';

/** Declares `optimize` and `aggregate`. */
export function declareOptimizerCommands(program: Command): void {
  program.command('optimize').description('search for better prompts, then validate and test them');
}
