import { type Command, Option } from 'commander';
import type { BuiltInName } from '../benchmarks/built-in.ts';
import type { OptionLayer } from '../options/resolve.ts';
import { DEFAULTS, OPTIONS, type OptionName } from '../options/schema.ts';

const declared = new WeakMap<Command, OptionName[]>();

export function createDatasetFlag(): Option {
  return new Option('--dataset <name>', 'The built-in task; --data replaces its questions')
    .choices(['gpqa', 'math', 'hotpotqa'] satisfies BuiltInName[])
    .default('gpqa');
}

function collect(value: string, earlier: string | undefined): string {
  return earlier ? `${earlier},${value}` : value;
}

/** Gives a command the flags of these options. Their values are checked later, along with the variables. */
export function addOptionFlags(command: Command, names: OptionName[]): Command {
  declared.set(command, [...(declared.get(command) ?? []), ...names]);
  for (const { name, flag, value, help } of OPTIONS.filter(
    (entry) => entry.flag && names.includes(entry.name),
  )) {
    const fallback = value && DEFAULTS[name] !== undefined ? ` (default: ${DEFAULTS[name]})` : '';
    const option = new Option(value ? `${flag} <${value}>` : flag, help.replaceAll('`', '') + fallback);
    command.addOption(option.variadic ? option.argParser(collect) : option);
    if (!value) command.addOption(new Option(flag.replace('--', '--no-')).hideHelp());
  }
  return command;
}

/** The options that were typed, so that a flag's default never hides a variable. */
export function readFlags(command: Command): OptionLayer {
  const typed = (declared.get(command) ?? []).filter((name) => command.getOptionValueSource(name) === 'cli');
  return Object.fromEntries(typed.map((name) => [name, command.getOptionValue(name)]));
}
