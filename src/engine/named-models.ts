import type { Settings } from '../options/resolve.ts';
import type { Options } from '../options/schema.ts';
import { SetupError } from '../util/errors.ts';

/** Settings for one model. */
export interface NamedSettings extends Settings {
  /** The id to ask its server for, or `local`. An agent may have none. */
  modelId: string | undefined;
  /** Its entry in `models`, if it has one. */
  own?: NonNullable<Options['models']>[string];
}

/** Lays the entry `name` of `models` over the run's settings. Any other name is an id on the run's server. */
export function applyNamedModel(settings: Settings, name: string | undefined): NamedSettings {
  const { options, setBy, variables } = settings;
  const { models = {} } = options;
  const own = name !== undefined && Object.hasOwn(models, name) ? models[name] : undefined;
  if (!own) return { ...settings, modelId: name };

  const { model = name, apiKeyEnv, price: _, ...rest } = own;
  if (apiKeyEnv && !variables[apiKeyEnv] && options.cacheMode !== 'replay')
    throw new SetupError(`The model ${name} takes its key from ${apiKeyEnv}, which is not set.`);
  const given = Object.entries(rest).filter(([, value]) => value !== undefined);
  // The run's key is for the run's server. So are its vendor fields, which may hold a key too.
  const key = apiKeyEnv ? variables[apiKeyEnv] : own.baseUrl ? undefined : variables.OPENAI_API_KEY;
  const { extraBody: _label, ...apart } = setBy;
  const labels = given.map(([option]) => [option, `models.${name}.${option}`]);
  return {
    ...settings,
    options: {
      ...options,
      ...(own.baseUrl && { extraBody: undefined }),
      ...Object.fromEntries(given),
    },
    modelId: model,
    setBy: { ...(own.baseUrl ? apart : setBy), ...Object.fromEntries(labels) },
    variables: { ...variables, OPENAI_API_KEY: key },
    own,
  };
}

/** Whether these settings name the server of an entry in `models`, rather than the run's. */
export function hasOwnServer({ setBy }: Settings): boolean {
  return setBy.baseUrl?.startsWith('models.') ?? false;
}
