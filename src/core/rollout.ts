import { EndpointError, RefusalError, SetupError } from '../util/errors.ts';
import { withoutThinking } from '../util/text.ts';
import {
  type Extras,
  hashQuestion,
  type Prediction,
  RESULTS_VERSION,
  type Rollout,
  type Tally,
} from './case-result.ts';
import type { Reply, Usage } from './chat.ts';
import type { Question } from './task.ts';
import { createTeam, type Recording, type Setup } from './team.ts';
import type { Outcome } from './topology.ts';
import { findWinner, statusOf } from './vote.ts';

function usageOf(replies: Reply[]): Usage {
  const sum = (field: keyof Usage): number =>
    replies.reduce((total, { usage }) => total + (usage?.[field] ?? 0), 0);
  return {
    prompt_tokens: sum('prompt_tokens'),
    completion_tokens: sum('completion_tokens'),
    total_tokens: sum('total_tokens'),
  };
}

function tallyOf(replies: Reply[]): Omit<Tally, 'lenientDiffers'> {
  const count = (accepts: (reply: Reply) => boolean): number => replies.filter(accepts).length;
  return {
    resumed: count(({ source }) => source === 'journal'),
    cached: count(({ source }) => source === 'cache'),
    withoutUsage: count(({ usage, finish }) => usage === null && (finish === 'stop' || finish === 'length')),
    cutReplies: count(({ finish }) => finish === 'length'),
    adaptations: [...new Set(replies.flatMap(({ adaptations }) => adaptations ?? []))],
  };
}

function communicationOf({ communication }: Setup, { reports }: Recording): Extras {
  if (communication === 'freeform' || reports.length === 0) return {};
  return {
    communication_format: communication,
    communication_parse_rate: reports.filter(Boolean).length / reports.length,
    communication_all_parse_ok: reports.every(Boolean),
  };
}

/** Resolves with the outcome, or with the outage or refusal that voids it. Any other error is a bug, and is thrown. */
async function settle(running: Promise<Outcome>, ledger: Recording): Promise<Outcome | Error> {
  const outcome = await running.catch((error) => void ledger.failures.push(error));
  // Other members' requests are paid for already: let them land. The list grows while we wait.
  for (const turn of ledger.pending) await turn;

  const outages = ledger.failures.filter((error) => error instanceof EndpointError);
  const outage = outages.find(({ fatal }) => fatal) ?? outages[0];
  if (outage) return outage;
  const refusal = ledger.failures.find((error) => error instanceof RefusalError);
  if (refusal) return refusal;
  if (ledger.failures.length > 0) throw ledger.failures[0];
  if (!Array.isArray(outcome?.turns) || outcome.turns.some((turn) => typeof turn?.content !== 'string')) {
    throw new SetupError(
      "A topology's run() must return team.vote([turn, ...]) or team.decide(turn, ...), where each turn is an awaited ask().",
    );
  }
  return outcome;
}

/** Runs the whole team on one question and scores it. Vitest cases and optimizers both call this. */
export async function rollout(
  setup: Setup,
  question: Question,
  repeat: number,
  signal: AbortSignal,
): Promise<Rollout> {
  const { task, topology, shuffle, shuffleSeed } = setup;
  const { id, domain } = question;
  const { prompt, choices, gold } = task.pose(question, { shuffle, shuffleSeed, repeat });
  const { team, ledger } = createTeam(setup, { question: id, repeat }, signal);
  const settled = await settle((async () => topology.run(prompt, team))(), ledger);

  const failure = settled instanceof EndpointError ? settled : undefined;
  const outcome: Outcome = settled instanceof Error ? { rule: 'first', turns: [] } : settled;
  const scored = outcome.turns.map(({ content }) => content);
  const answers = scored.map((text) => task.extract(text, setup.extraction));
  const winner = findWinner(outcome.rule, answers) ?? 0;
  const answer = answers[winner] ?? null;
  const cut = Boolean(outcome.capped) || outcome.turns.some((turn) => turn.cut);
  const status = failure
    ? 'error'
    : settled instanceof RefusalError
      ? 'refused'
      : statusOf(answer, gold, cut);

  const prediction: Prediction = {
    id,
    question: question.text,
    choices,
    correct_letter: gold,
    predicted_letter: answer,
    correct: status === 'correct',
    raw: withoutThinking(scored[winner] ?? ''),
    ...outcome.extras,
    ...(outcome === settled && communicationOf(setup, ledger)),
    latency_s: Number(ledger.seconds.toFixed(2)),
    ...usageOf(ledger.replies),
    n_llm_calls: ledger.replies.length,
    n_tool_calls: ledger.toolCalls,
    error: failure ? `${failure.name}: ${failure.message}` : null,
    repeat,
    domain,
    status,
    format_version: RESULTS_VERSION,
  };
  const { rule } = outcome;
  return {
    prediction,
    trace: {
      format_version: RESULTS_VERSION,
      id,
      repeat,
      topology: topology.name,
      turns: ledger.turns,
      rule,
      scored,
      cut,
    },
    tally: {
      ...tallyOf(ledger.replies),
      questionHash: hashQuestion(prediction),
      lenientDiffers: scored.filter((text, index) => task.extract(text, 'lenient') !== answers[index]).length,
      ...(failure?.fatal && { fatal: failure.message }),
    },
  };
}
