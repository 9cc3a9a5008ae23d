import { resolveDownloadPaths } from '../options/environment.ts';
import type { Settings } from '../options/resolve.ts';
import { namePart } from '../results/parts.ts';
import { nestDestination } from '../results/store/layout.ts';
import type { RunRequest } from '../results/store/run-folder.ts';
import { hashJson } from '../util/hash.ts';
import { listModels, toRunServer } from './model.ts';
import type { EvalHeader, EvalPlan } from './plan.ts';

/** Where a run's files go. Evals that `share` a command's `outDir` or `out` get a subfolder each. */
export function chooseDestination(
  { options, setBy, root, variables }: Settings,
  { name, options: own }: EvalHeader,
  shared: boolean,
): { outDir: string | undefined; out: string | undefined; root: string; cacheHome: string } {
  const isOwn = (['outDir', 'out'] as const).every((key) => !setBy[key] || (setBy[key] === key && own[key]));
  const { cacheHome } = resolveDownloadPaths(variables);
  return { ...nestDestination(options, shared && !isOwn ? name : ''), root, cacheHome };
}

/** What tells the run of `plan` from others, and says where its folder goes. */
export function createRunRequest(
  { settings, models, header, command, earlyStop, cases, leftOut }: EvalPlan,
  shared: boolean,
): RunRequest {
  const { fresh, resume, cacheMode } = settings.options;
  const onScreen = command.onScreen?.[header.name];
  // How replies are read and scored, and what the file is called, change no request.
  const setups = header.parts.map(
    ({
      setup: {
        extraction: _,
        extractor_version: _version,
        data: _data,
        scorers: _scorers,
        pass_score: _pass,
        pass_when: _when,
        task_version: _taskVersion,
        role_models: { judge: _judge, ...roles } = {},
        ...setup
      },
    }) => (Object.keys(roles).length > 0 ? { ...setup, roles } : setup),
  );
  const topologies = header.parts.map(namePart);
  const label = [
    header.parts[0]?.setup.data,
    models.length > 1 ? 'models' : topologies.length > 1 ? 'topologies' : topologies[0],
    shared && header.name,
  ];
  return {
    ...chooseDestination(settings, header, shared),
    topologies,
    parts: header.parts.map(({ setup }) => hashJson([setup.model, setup.topology, cacheMode]).slice(0, 8)),
    servers:
      cacheMode === 'replay'
        ? []
        : [...new Set(listModels(models).map((model) => new URL(toRunServer(model).baseURL).origin))],
    owner: command.key && header.name,
    eval_key: header.key,
    shard: header.shard && true,
    caller: command.caller,
    execution: command.execution,
    eval_name: shared ? header.name : undefined,
    fresh,
    // A rerun is a run on the replies of the one before.
    resume: resume || onScreen !== undefined,
    earlyStop,
    command: command.key,
    onScreen,
    isTrial: onScreen && leftOut.length > 0,
    label: label.filter(Boolean).join('-'),
    identity: hashJson([setups, cacheMode === 'replay', ...(models.length > 1 ? [topologies] : [])]),
    // Correcting a free-text question's expected answer changes no request either.
    selection: cases.map(
      ({ part, question, content, repeat }) =>
        `${(question.given ? hashJson([question.id, question.text]) : content).slice(0, 12)}:${header.parts.indexOf(part)}:${repeat}`,
    ),
  };
}
