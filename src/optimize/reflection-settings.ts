import type { Notify } from '../core/chat.ts';
import { chooseModel, type ModelSettings } from '../engine/model.ts';
import { hasOwnServer } from '../engine/named-models.ts';
import { checkValue, type Settings } from '../options/resolve.ts';
import { urls, whole } from '../options/value-types.ts';
import { SetupError } from '../util/errors.ts';

export const REFERENCE_REFLECTOR = 'Qwen/Qwen3.5-122B-A10B-FP8';
const SAMPLING = { temperature: 1, topP: 1, maxTokens: 48_000 };
const THINKING = { chat_template_kwargs: { enable_thinking: true } };

export interface ReflectionSettings extends ModelSettings {
  contextLimit: number;
  /** It is the task model on the task's server, so one connection serves both. */
  shared: boolean;
}

/** A URL alone means the reference's model there, an id alone means that model on the task's server. */
export function resolveReflectionSettings(task: ModelSettings, notify: Notify): ReflectionSettings {
  const { options, setBy, variables } = task;
  const {
    REFLECTION_MODEL_ID: id,
    REFLECTION_MODEL_BASE_URL: url,
    REFLECTION_MODEL_API_KEY: key,
  } = variables;
  const limit = variables.REFLECTION_CONTEXT_LIMIT ?? 65_536;
  const contextLimit = checkValue(whole(512, 100_000_000), 'REFLECTION_CONTEXT_LIMIT', limit);
  if (id && !url && Object.hasOwn(options.models ?? {}, id)) {
    // A named model keeps its own server, key and sampling.
    const { base } = task;
    const named = { ...base.options, ...SAMPLING, model: [id], agent: undefined, roleModels: undefined };
    return {
      ...chooseModel(
        { ...base, options: named, setBy: { model: 'REFLECTION_MODEL_ID' }, overrides: [] },
        notify,
      ),
      contextLimit,
      shared: false,
    };
  }
  const model = id ?? (url ? REFERENCE_REFLECTOR : task.modelId);
  const shared = !url && model === task.modelId;
  if (!model) {
    throw new SetupError(
      'The search needs a model to write prompts, and none is set. Set MODEL_ID, or REFLECTION_MODEL_ID, and its endpoint.',
    );
  }
  if (!id && !url) {
    notify(
      `No reflection model is set, so the task model, ${task.modelName}, reflects too. To use another, set REFLECTION_MODEL_BASE_URL or REFLECTION_MODEL_ID.`,
    );
  }

  // The user's `extraBody` goes to the task's server alone. The default one means vLLM, where thinking is switched on.
  const ownBody = setBy.extraBody !== undefined && !url;
  const extraBody = ownBody
    ? options.extraBody
    : !setBy.extraBody && options.extraBody
      ? THINKING
      : undefined;
  const settings: Settings = {
    root: task.root,
    options: {
      ...options,
      ...SAMPLING,
      ...(shared && setBy.maxTokens && { maxTokens: options.maxTokens }),
      model: [model],
      agent: undefined,
      models: undefined,
      roleModels: undefined,
      extraBody,
      ...(url && { baseUrl: checkValue(urls, 'REFLECTION_MODEL_BASE_URL', url, { secret: true }) }),
    },
    setBy: {
      model: 'REFLECTION_MODEL_ID',
      ...(!url && hasOwnServer(task) && { baseUrl: setBy.baseUrl }),
      ...(ownBody && { extraBody: setBy.extraBody }),
      ...(shared && setBy.maxTokens && { maxTokens: setBy.maxTokens }),
    },
    // A named model's key stays with its own server.
    variables: { ...variables, OPENAI_API_KEY: key ?? (url ? task.base : task).variables.OPENAI_API_KEY },
  };
  return {
    ...chooseModel(settings, notify),
    base: task.base,
    own: shared ? task.own : undefined,
    contextLimit,
    shared,
  };
}
