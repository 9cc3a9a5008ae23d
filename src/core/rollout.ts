import { EndpointError, RefusalError, SetupError } from '../util/errors.ts';
import { withoutThinking } from '../util/text.ts';
import { type Extras, hashQuestion, RESULTS_VERSION, type Rollout } from './case-result.ts';
import type { Model } from './chat.ts';
import { type Recording, startRecording } from './recorder.ts';
import { scoreAnswer } from './score.ts';
import type { Question } from './task.ts';
import { createTeam, type Variant } from './team.ts';
import type { Outcome } from './topology.ts';
import { findWinner } from './vote.ts';

export const NEVER_ABORTED = new AbortController().signal;

function describeCommunication({ communication }: Variant, { reports }: Recording): Extras {
  if (communication === 'freeform' || reports.length === 0) return {};
  return {
    communication_format: communication,
    communication_parse_rate: reports.filter(Boolean).length / reports.length,
    communication_all_parse_ok: reports.every(Boolean),
  };
}

/** Resolves with the outcome, or with the outage or refusal that voids it. Any other error is a bug, and is thrown. */
async function awaitOutcome(
  running: Promise<Outcome>,
  { pending, failures }: Recording,
): Promise<Outcome | Error> {
  const outcome = await running.catch((error) => void failures.push(error));
  // Other members' requests are paid for already, so wait for their replies. The list grows meanwhile.
  for (const turn of pending) await turn;

  const outages = failures.filter((error) => error instanceof EndpointError);
  const voiding =
    outages.find(({ fatal }) => fatal) ??
    outages[0] ??
    failures.find((error) => error instanceof RefusalError);
  if (voiding) return voiding;
  if (failures.length > 0) throw failures[0];
  if (!Array.isArray(outcome?.turns) || outcome.turns.some((turn) => typeof turn?.content !== 'string')) {
    throw new SetupError(
      "A topology's run() must return team.vote([turn, ...]) or team.decide(turn, ...), where each turn is an awaited ask().",
    );
  }
  return outcome;
}

/** Runs the whole team on one question and scores it. Evals and optimizers both call this. */
export async function rollout(
  variant: Variant,
  model: Model,
  question: Question,
  { repeat = 0, signal = NEVER_ABORTED } = {},
): Promise<Rollout> {
  const { task, topology, shuffle, shuffleSeed } = variant;
  const { prompt, choices, gold: expected } = task.pose(question, { shuffle, shuffleSeed, repeat });
  const { id } = question;
  const recording = startRecording();
  const team = createTeam(variant, model, recording, { question: id, repeat, signal });
  const ended = await awaitOutcome((async () => topology.run(prompt, team))(), recording);

  const outage = ended instanceof EndpointError ? ended : undefined;
  const { rule, turns, capped, extras }: Outcome =
    ended instanceof Error ? { rule: 'first', turns: [] } : ended;
  const scored = turns.map(({ content }) => content);
  const answers = scored.map((text) => task.extract(text, variant.extraction));
  const winner = findWinner(rule, answers) ?? 0;
  const answer = answers[winner] ?? null;
  const cut = Boolean(capped) || turns.some((turn) => turn.cut);
  const lenientDiffers = scored.filter(
    (text, index) => task.extract(text, 'lenient') !== answers[index],
  ).length;
  return {
    result: {
      id,
      repeat,
      domain: question.domain,
      question: question.text,
      choices,
      questionHash: hashQuestion(question.text, choices, expected),
      expected,
      answer,
      reply: withoutThinking(scored[winner] ?? ''),
      ...(outage ? { status: 'error', scores: {} } : scoreAnswer(task, { answer, expected, cut })),
      ...(ended instanceof RefusalError && { status: 'refused' }),
      usage: Object.fromEntries(recording.usage),
      toolCalls: recording.toolCalls,
      seconds: Number(recording.seconds.toFixed(2)),
      error: outage ? `${outage.name}: ${outage.message}` : null,
      extras: ended instanceof Error ? {} : { ...extras, ...describeCommunication(variant, recording) },
      tally: { ...recording.tally, lenientDiffers, ...(outage?.fatal && { fatal: outage.message }) },
    },
    trace: {
      format_version: RESULTS_VERSION,
      id,
      repeat,
      topology: topology.name,
      turns: recording.turns,
      rule,
      scored,
      cut,
    },
  };
}
