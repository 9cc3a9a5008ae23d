import type { Topology } from '../core/topology.ts';
import { MODEL_ALIASES } from '../optimize/grid.ts';
import { checkValue, type OptionLayer, resolveSettings, type Settings } from '../options/resolve.ts';
import { urls } from '../options/value-types.ts';
import { TOPOLOGY_KEYS, type TopologyKey, topologyFamily } from '../topologies/index.ts';
import { SetupError } from '../util/errors.ts';

// Reads the Python reference's spellings of the ordinary options.

const TOPOLOGY_KEY = /^(.*?)(?:_r(\d+))?(?:_communications_(\w+))?$/s;
export const PLAIN_FRAMEWORK = 'langgraph';

/** Takes the size and the format out of a key such as `sequential_r8`. */
function expandTopologyKey(flags: OptionLayer): OptionLayer {
  if (typeof flags.topology !== 'string') return flags;
  const [, topology, teamSize, communication] = flags.topology.match(TOPOLOGY_KEY) ?? [];
  const implied = [
    ['--team-size', flags.teamSize, teamSize],
    ['--communication', flags.communication, communication],
  ];
  for (const [flag, typed, inKey] of implied) {
    if (typed && inKey && typed !== inKey)
      throw new SetupError(`--topology ${flags.topology} contradicts ${flag} ${typed}.`);
  }
  const size = flags.teamSize ?? teamSize;
  return {
    ...flags,
    topology,
    teamSize: topology === 'single' && size === '1' ? undefined : size,
    communication: flags.communication ?? communication,
  };
}

function resolveTopology(
  { options, setBy }: Settings,
  framework: string | undefined,
): TopologyKey | Topology {
  const [key, ...more] = options.topology as [TopologyKey | Topology, ...unknown[]];
  if (more.length > 0 && !options.agent)
    throw new SetupError(
      `A job optimizes one topology, and ${setBy.topology} names several. Choose one with --topology.`,
    );
  if (!framework) return key;
  if (typeof key !== 'string' || options.agent)
    throw new SetupError('--framework applies only to a built-in topology.');
  const family = topologyFamily(key);
  const wanted = framework === PLAIN_FRAMEWORK ? family : `${family}_${framework}`;
  if (key !== family && key !== wanted)
    throw new SetupError(`${setBy.topology} ${key} contradicts --framework ${framework}.`);
  const found = TOPOLOGY_KEYS.find((known) => known === wanted);
  if (found) return found;
  throw new SetupError(
    `The topology ${family} has no ${framework} variant. There are: ${TOPOLOGY_KEYS.join(', ')}.`,
  );
}

/** `code` are an eval file's options and its plugin's. */
export function resolveOptimizerSettings(
  flags: OptionLayer,
  { framework, taskEndpoints }: { framework?: string; taskEndpoints?: string },
  { root, code }: { root: string; code: OptionLayer[] },
): Settings {
  if (taskEndpoints && flags.baseUrl)
    throw new SetupError('--task-endpoints and --base-url both name the server. Give one.');
  // A flag cannot hold a user's topology, but it can name one of the file's.
  const named = code
    .flatMap((layer) => layer.topology)
    .find((topology) => topology instanceof Object && Reflect.get(topology, 'name') === flags.topology);
  const settings = resolveSettings({
    root,
    code,
    flags: named ? { ...flags, topology: named } : expandTopologyKey(flags),
  });
  const options = { ...settings.options, topology: [resolveTopology(settings, framework)] };
  // The seed is the optimizer's. Those of requests are ours, so a server may refuse them.
  const { seed: _, ...setBy } = settings.setBy;

  const endpoints = taskEndpoints ?? (flags.baseUrl ? undefined : settings.variables.TASK_ENDPOINTS);
  if (endpoints !== undefined) {
    setBy.baseUrl = taskEndpoints === undefined ? 'TASK_ENDPOINTS' : '--task-endpoints';
    options.baseUrl = checkValue(urls, setBy.baseUrl, endpoints, { secret: true });
  }
  const [model, ...others] = options.model ?? [];
  const aliased = Object.entries(MODEL_ALIASES).find(([alias]) => alias === model)?.[1];
  if (aliased && !options.baseUrl && options.cacheMode !== 'replay') {
    throw new SetupError(
      `The model ${model} needs a server. Give --task-endpoints, or set VLLM_BASE_URL or OPENAI_BASE_URL.`,
    );
  }
  return {
    ...settings,
    options: { ...options, model: aliased ? [aliased, ...others] : options.model },
    setBy,
  };
}
