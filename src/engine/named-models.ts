import type { Settings } from '../options/resolve.ts';
import type { Options } from '../options/schema.ts';
import { SetupError } from '../util/errors.ts';

/** Settings for one model. */
export interface NamedSettings extends Settings {
  /** Its entry in `models`, if it has one. */
  own?: NonNullable<Options['models']>[string];
  /** Another model of the set-up has the same id, so their stored replies must be kept apart. */
  hasNamesake?: boolean;
}

/** Lays the entry `name` of `models` over the run's settings. Any other name is an id on the run's server. */
export function applyNamedModel(settings: Settings, name: string | undefined): NamedSettings {
  const { options, setBy, variables } = settings;
  const { models = {}, model: chosen = '', roleModels = {} } = options;
  const own = name !== undefined && Object.hasOwn(models, name) ? models[name] : undefined;
  if (!own) return { ...settings, options: { ...options, model: name } };

  const { model = name, apiKeyEnv, price: _, ...rest } = own;
  if (apiKeyEnv && !variables[apiKeyEnv] && options.cacheMode !== 'replay')
    throw new SetupError(`The model ${name} takes its key from ${apiKeyEnv}, which is not set.`);
  const given = Object.entries(rest).filter(([, value]) => value !== undefined);
  // The run's key is for the run's server.
  const key = apiKeyEnv ? variables[apiKeyEnv] : own.baseUrl ? undefined : variables.OPENAI_API_KEY;
  const names = new Set([...Object.keys(models), ...chosen.split(','), ...Object.values(roleModels)]);
  return {
    ...settings,
    options: { ...options, ...Object.fromEntries(given), model },
    setBy: { ...setBy, ...Object.fromEntries(given.map(([option]) => [option, `models.${name}.${option}`])) },
    variables: { ...variables, OPENAI_API_KEY: key },
    own,
    hasNamesake: [...names].some((other) => other !== name && (models[other]?.model ?? other) === model),
  };
}
