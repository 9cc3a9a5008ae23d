import type { BuiltInTopology } from '../core/reading.ts';
import type { Roster } from '../core/roster.ts';
import type { Turn } from '../core/topology.ts';
import { pipeline } from './sequential.ts';

const MARKER = 'Final Answer:';

/** A stage's output starts at its last marker. The marker stays, since "B, because ..." alone reads as no answer. */
function trimToFinalAnswer(turn: Turn): Turn {
  const start = turn.text.lastIndexOf(MARKER);
  if (start === -1) return turn;
  const output = turn.text.slice(start);
  // An answer line written before the marker must still reach the next stage and the scorer.
  const stated = /^\W*answer\b.*/gim;
  const kept = output.match(stated) ? [] : (turn.text.slice(0, start).match(stated) ?? []).slice(-1);
  const text = [...kept, output].join('\n');
  // A turn without an answer is scored as it was written, so that a marker in cut-off thinking does not make one.
  return { ...turn, text, content: turn.answer === null ? turn.content : text };
}

/** What follows the marker is the answer. A task that finds none there may find one in the whole reply. */
function readPastMarker(turn: Turn): Turn[] {
  const start = turn.text.lastIndexOf(MARKER);
  if (start === -1) return [turn];
  const output = turn.text.slice(start + MARKER.length).replace(/^\*+(?=\s)/, '');
  return output.trim()
    ? [{ ...turn, content: output }, turn]
    : [{ ...turn, content: turn.text.slice(0, start) }];
}

/** CrewAI's message flow: tools over text, a goal for each stage, and earlier outputs with no labels. */
export function sequentialCrewai(_size: number, roster: Roster): BuiltInTopology {
  return pipeline(
    'sequential_crewai',
    roster,
    ({ role, duty, withoutTaskTools }, question, earlier, team) => {
      const agent = team.agent(role, 0, {
        maxRequests: 25,
        lastCall: `You may use no more tools. Give your result now, after "${MARKER}".`,
        note: `You are the crew's ${role.replaceAll('_', ' ')}. Your goal is to ${duty}.`,
        textTools: true,
        withoutTaskTools,
      });
      const context = earlier.map((turn) => team.handOff(turn)).join('\n\n----------\n\n');
      const message = [
        `Your part is to ${duty}.`,
        question,
        `Expected output: a line "${MARKER}", then your complete result. Only what follows that line is kept.`,
        context && `The crew's work so far:\n${context}`,
      ];
      return agent.ask(message.filter(Boolean).join('\n\n'));
    },
    roster.answerLine
      ? { toOutput: trimToFinalAnswer }
      : {
          toOutput: (turn) => ({ ...trimToFinalAnswer(turn), content: turn.content }),
          readings: readPastMarker,
        },
  );
}
