import { BudgetError, EndpointError, RefusalError, SetupError, TaskError } from '../util/errors.ts';
import { withoutThinking } from '../util/text.ts';
import { type Extras, hashQuestion, RESULTS_VERSION, type Rollout } from './case-result.ts';
import type { Model } from './chat.ts';
import { runScorer } from './judging.ts';
import { chooseAnswer, type Reading, restateExtras } from './reading.ts';
import { type CaseContext, type Recording, startRecording } from './recorder.ts';
import { type Scoring, scoreAnswer, scoreNothing } from './score.ts';
import type { Question } from './task.ts';
import type { Outcome, Turn } from './topology.ts';
import type { Variant } from './variant.ts';

export const NEVER_ABORTED = new AbortController().signal;

/** What the team said, and the answer that was read from it. */
interface Answered extends Reading, Pick<Outcome, 'rule'> {
  scored: string[];
  cut: boolean;
  extras: Extras;
}

const UNANSWERED: Answered = {
  rule: 'first',
  scored: [],
  answers: [],
  winner: null,
  votes: [],
  cut: false,
  extras: {},
};

function describeCommunication({ variant: { communication }, recording: { reports } }: CaseContext): Extras {
  if (communication === 'freeform' || reports.length === 0) return {};
  return {
    communication_format: communication,
    communication_parse_rate: reports.filter(Boolean).length / reports.length,
    communication_all_parse_ok: reports.every(Boolean),
  };
}

/** Resolves with the result, or with the failure or refusal that voids it. Any other error is a bug, and is thrown. */
async function settle<T>(running: Promise<T>, { pending, failures }: Recording): Promise<T | Error> {
  const result = await running.catch((error) => void failures.push(error));
  // Other members' requests are paid for already, so wait for their replies. The list grows meanwhile.
  for (const turn of pending) await turn;

  const outages = failures.filter((error) => error instanceof EndpointError);
  const voiding =
    outages.find(({ fatal }) => fatal) ??
    outages[0] ??
    failures.find((error) => error instanceof TaskError) ??
    failures.find((error) => error instanceof RefusalError);
  if (voiding) return voiding;
  if (failures.length > 0) throw failures[0];
  return result as T;
}

async function runTeam(context: CaseContext): Promise<Answered> {
  const { variant, recording, question, posed } = context;
  const { task, topology } = variant;
  const outcome = await variant.solve(context);
  if (!Array.isArray(outcome?.turns) || outcome.turns.some((turn) => typeof turn?.content !== 'string')) {
    throw new SetupError(
      "A topology's run() must return team.vote([turn, ...]) or team.decide(turn, ...), where each turn is an awaited ask().",
    );
  }
  const { rule, turns, capped, extras = {} } = outcome;
  const optionCount = posed.choices.length;
  const scored = turns.map(({ content }) => content);
  // Where any text is an answer, text that a cap cut short would pass for one.
  const isUnfinished = ({ cut }: Turn): boolean =>
    optionCount === 0 && Boolean(task.readsWholeReply && (cut || capped));
  const answers = turns.map((turn) =>
    isUnfinished(turn) ? null : task.extract(turn.content, variant.extraction, optionCount),
  );
  const reading = await chooseAnswer(task, rule, answers);
  const work = {
    topology: topology.name,
    turns: listEnded(recording).flatMap(({ turn }) => turn ?? []),
    votes: reading.votes,
  };
  return {
    ...reading,
    rule,
    scored,
    cut: Boolean(capped) || turns.some((turn) => turn.cut),
    extras: {
      ...(optionCount === 0 && rule === 'vote' ? restateExtras(extras, reading, false) : extras),
      ...describeCommunication(context),
      ...task.fields?.(question, work),
    },
  };
}

function listEnded({ turns, ended }: Recording): NonNullable<ReturnType<typeof ended.get>>[] {
  return turns.flatMap((turn) => ended.get(turn) ?? []);
}

function score(context: CaseContext, output: string, reply: string): Promise<Scoring> {
  const { variant, recording, question, posed } = context;
  const { input, expected } = question.given ?? { input: posed.prompt, expected: posed.gold };
  const toolCalls = listEnded(recording).flatMap(({ calls }) => calls);
  const given = { input, output, expected, reply, meta: question.meta ?? {}, toolCalls };
  // The default scorer only compares two letters, and needs no guard.
  return scoreAnswer(
    variant.task,
    given,
    variant.task.scorers && ((name, work) => runScorer(context, name, work)),
  );
}

function describeFailure({ name, message }: Error, secrets: string[]): string {
  return secrets.reduce((text, secret) => text.replaceAll(secret, '[hidden]'), `${name}: ${message}`);
}

/** Runs the whole team on one question and scores it. Evals and optimizers both call this. */
export async function rollout(
  variant: Variant,
  model: Model,
  question: Question,
  { repeat = 0, signal = NEVER_ABORTED } = {},
): Promise<Rollout> {
  const { task, shuffle, shuffleSeed } = variant;
  const posed = task.pose(question, { shuffle, shuffleSeed, repeat });
  const recording = startRecording();
  const context = { variant, model, recording, question, posed, repeat, signal };

  const answered = await settle(runTeam(context), recording);
  const { rule, scored, answers, winner, cut, extras } = answered instanceof Error ? UNANSWERED : answered;
  const answer = answers[winner ?? 0] ?? null;
  const reply = withoutThinking(scored[winner ?? 0] ?? '');
  const ended =
    answered instanceof Error
      ? answered
      : answer === null
        ? scoreNothing(task, cut ? 'truncated' : 'unextracted')
        : await settle(score(context, answer, reply), recording);

  const failure = ended instanceof Error && !(ended instanceof RefusalError) ? ended : undefined;
  const voided: Scoring = failure
    ? { status: 'error', scores: {}, explanations: {} }
    : scoreNothing(task, 'refused');
  const { status, scores, explanations } = ended instanceof Error ? voided : ended;
  const { id, domain, text } = question;
  const { choices, gold: expected } = posed;
  const differs = (text: string, index: number): boolean =>
    choices.length > 0 && task.extract(text, 'lenient', choices.length) !== answers[index];
  const fatal = failure instanceof EndpointError &&
    failure.fatal && {
      fatal: failure.message,
      ...(failure instanceof BudgetError && { overBudget: true as const }),
    };
  const judge_turns = recording.judgeTurns.flat();
  return {
    result: {
      id,
      repeat,
      domain,
      question: text,
      choices,
      questionHash: hashQuestion(text, choices, expected),
      expected,
      answer,
      reply,
      status,
      scores,
      usage: Object.fromEntries(recording.usage),
      judgeUsage: recording.judgeUsage,
      toolCalls: recording.toolCalls,
      seconds: Number(recording.seconds.toFixed(2)),
      error: failure ? describeFailure(failure, variant.secrets) : null,
      extras,
      tally: { ...recording.tally, lenientDiffers: scored.filter(differs).length, ...fatal },
    },
    trace: {
      format_version: RESULTS_VERSION,
      id,
      repeat,
      topology: variant.topology.name,
      turns: recording.turns,
      rule,
      scored,
      cut,
      replies: recording.replies,
      ...(variant.agent && { agent: true }),
      ...(judge_turns.length > 0 && { judge_turns }),
      ...(Object.keys(explanations).length > 0 && { explanations }),
    },
  };
}
