import { EndpointError, LostThreadError, RefusalError, SetupError, TaskError } from '../util/errors.ts';
import { withoutThinking } from '../util/text.ts';
import type { CaseContext } from './case-context.ts';
import { type Answered, toRollout, UNANSWERED } from './case-record.ts';
import type { Extras, Rollout, Tally } from './case-result.ts';
import { type CaseState, createCaseState } from './case-state.ts';
import { type Model, sumCosts } from './chat.ts';
import { REPORT_FORMATS } from './communication.ts';
import { listOpening } from './conversation.ts';
import { countReplies, findClosingReply, listReplies, listSaid, listToolCalls, listTurns } from './events.ts';
import { runScorer } from './judging.ts';
import { hideSecrets } from './mask.ts';
import { findParseError } from './own-faults.ts';
import { chooseAnswer } from './reading.ts';
import { createRequestLabels } from './request-labels.ts';
import { type Scoring, scoreAnswer, scoreNothing } from './score.ts';
import type { Question } from './task.ts';
import type { Outcome, Turn } from './topology.ts';
import { formatThrown, toTaskError } from './user-code.ts';
import type { Variant } from './variant.ts';

export const NEVER_ABORTED = new AbortController().signal;

/** Fails a scorer that reads it, which would otherwise take the missing calls for the agent's miss. */
const UNKNOWN_CALLS = new Proxy([], {
  get() {
    throw new TaskError(
      "A scorer reads toolCalls, but the case of some model requests is unknown, as behind a shared queue. Give each request the fetch of its own case's context.",
    );
  },
});

function rateReports({ variant: { communication }, events }: CaseContext): Extras {
  const format = REPORT_FORMATS[communication];
  const valid = events.flatMap((event) =>
    format && event.type === 'finish' && event.isReport ? format.isValid(event.turn?.text ?? '') : [],
  );
  if (valid.length === 0) return {};
  return {
    communication_format: communication,
    communication_parse_rate: valid.filter(Boolean).length / valid.length,
    communication_all_parse_ok: valid.every(Boolean),
  };
}

/** Resolves with the result, or with the failure or refusal that voids it. Any other error is a bug, and is thrown. */
async function settle<T>(
  running: Promise<T>,
  { pending, failures, outages }: CaseContext,
): Promise<T | Error> {
  const result = await running.catch((error) => void failures.push(error));
  // Other members' requests are paid for already, so wait for their replies. The list grows meanwhile.
  for (const turn of pending) await turn;

  const unserved = [...failures.filter((error) => error instanceof EndpointError), ...outages.values()];
  const voiding =
    unserved.find((error) => error instanceof EndpointError && error.fatal) ??
    unserved[0] ??
    failures.find((error) => error instanceof TaskError) ??
    failures.find((error) => error instanceof RefusalError);
  if (voiding) return voiding;
  if (failures.length > 0) throw failures[0];
  return result as T;
}

async function readOutcome(context: CaseContext, outcome: Outcome): Promise<Answered> {
  const { variant, events, question, posed } = context;
  const { task, topology } = variant;
  if (!Array.isArray(outcome?.turns) || outcome.turns.some((turn) => typeof turn?.content !== 'string')) {
    throw new SetupError(
      "A topology's run() must return team.vote([turn, ...]) or team.decide(turn, ...), where each turn is an awaited ask().",
    );
  }
  const { rule, turns, capped } = outcome;
  const optionCount = posed.choices.length;
  // Where any text is an answer, text that a cap cut short would pass for one.
  const isUnfinished = ({ cut }: Turn): boolean =>
    optionCount === 0 && Boolean(task.readsWholeReply && (cut || capped));
  const answers = turns.map((turn) =>
    isUnfinished(turn) ? null : task.extract(turn.content, variant.extraction, optionCount),
  );
  const cut = Boolean(capped) || turns.some((turn) => turn.cut);
  // An agent may do its work and have nothing to add.
  const isSilent = (task.state || question.user) && !cut && turns.every(({ text }) => !text);
  const reading = await chooseAnswer(task, rule, answers);
  if (isSilent) reading.answers = turns.map(() => '');
  const ended = listTurns(events).flatMap(({ turn }) => turn ?? []);
  return {
    ...reading,
    rule,
    scored: turns.map(({ content }) => content),
    cut,
    extras: {
      ...topology.listRowFields?.({ ...reading, turns: ended, scored: turns, lettered: optionCount > 0 }),
      ...rateReports(context),
      ...task.fields?.(question, { topology: topology.name, turns: ended, votes: reading.votes }),
    },
  };
}

/** Code that fails to parse the reply that it has just got has no answer. That is the model's miss, and no outage. */
function answer({ solve }: Variant, context: CaseContext): Promise<Answered> {
  return (async () => solve(context))().then(
    (outcome) => readOutcome(context, outcome),
    (error) => {
      const [cause, reply] = [findParseError(error), findClosingReply(context.events)];
      if (!cause || !reply) throw error;
      return { ...UNANSWERED, cut: reply.finish !== 'stop', unreadable: formatThrown(cause) };
    },
  );
}

async function score(context: CaseContext, output: string, reply: string): Promise<Scoring> {
  const { variant, events, question, posed, rejections } = context;
  const { input, expected } = question.given ?? { input: posed.prompt, expected: posed.gold };
  const given = {
    input,
    output,
    expected,
    reply,
    meta: question.meta ?? {},
    toolCalls: context.mayLackCalls ? UNKNOWN_CALLS : listToolCalls(events),
    state: context.state,
    messages: variant.converses
      ? listSaid(events)
      : [...listOpening(context), { role: 'assistant' as const, content: reply }],
  };
  // Comparing two letters needs no guard.
  const scoring = await scoreAnswer(
    variant.task,
    given,
    variant.task.multipleChoice ? undefined : (name, work) => runScorer(context, name, work),
  );
  // Node tells of a rejection that was handled late only on its next turn.
  if (rejections.size > 0) await new Promise(setImmediate);
  for (const reason of rejections.values()) throw toTaskError('Code that nothing awaited', reason);
  return scoring;
}

async function answerAndScore(
  variant: Variant,
  context: CaseContext,
  state: CaseState,
): Promise<[Answered | Error, Scoring | Error]> {
  const opened = await settle(state.open(), context);
  const answered = opened instanceof Error ? opened : await settle(answer(variant, context), context);
  if (answered instanceof Error) return [answered, answered];
  const { answers, scored, winner, cut } = answered;
  const output = answers[winner ?? 0] ?? null;
  if (output === null)
    return [
      answered,
      scoreNothing(variant.task, cut ? 'truncated' : 'unextracted', context.question.given?.expected),
    ];
  return [
    answered,
    await settle(score(context, output, withoutThinking(scored[winner ?? 0] ?? '')), context),
  ];
}

/**
 * Runs the whole team on one question and scores it. Evals and optimizers both call this. `name` stands for the case
 * in the journal, where a later attempt is to be told what it pays for twice.
 */
export async function rollout(
  variant: Variant,
  model: Model,
  question: Question,
  { repeat = 0, signal = NEVER_ABORTED, name = '', renew = false } = {},
): Promise<Rollout> {
  const { task, shuffle, shuffleSeed } = variant;
  const context: CaseContext = {
    variant,
    model,
    question,
    posed: task.pose(question, { shuffle, shuffleSeed, repeat }),
    repeat,
    signal,
    over: new AbortController(),
    renew,
    labels: name
      ? createRequestLabels(name, renew ? [] : (model.listLabels?.(name) ?? []), question.text)
      : undefined,
    events: [],
    seconds: 0,
    requestShapes: new Set(),
    pending: [],
    failures: [],
    awaited: new Set(),
    outages: new Map(),
    possibleOutages: new Map(),
    rejections: new Map(),
  };

  const state = createCaseState(context);
  const [answered, scoring] = await answerAndScore(variant, context, state).catch(async (error) => {
    await state.close().catch(() => {});
    throw error;
  });
  // What a failed `teardown` leaves behind may spoil other cases, so it is an error although the case has its scores.
  const closed = await settle(state.close(), context);
  // A stored reply names what its server has since forgotten, so the case can only go on from new replies.
  const isStale =
    answered instanceof LostThreadError && listReplies(context.events).some(({ reply }) => reply.source);
  if (isStale && !renew) {
    const again = await rollout(variant, model, question, { repeat, signal, name, renew: true });
    const tally = again.result.tally as Tally;
    tally.paid = sumCosts([tally.paid, countReplies(context.events).paid]);
    return again;
  }
  const fallsShort =
    !(scoring instanceof Error) && Object.values(scoring.scores).some((value) => (value ?? 1) < 1);
  const [doubt] = fallsShort ? context.possibleOutages.values() : [];
  const ended = variant.task.state && closed instanceof Error ? closed : (doubt ?? scoring);
  return hideSecrets(toRollout(context, answered, ended), variant.secrets);
}
