import type { StoredRun } from '../../src/results/read.ts';
import { hashJson } from '../../src/util/hash.ts';
import { formatCount, pluralize } from '../../src/util/text.ts';
import { groupBy } from '../../src/util/values.ts';

/** The runs that can be set side by side over time. */
export interface History {
  /** Oldest first, each with the day of its first run. */
  commits: [commit: string, day: string][];
  /** For each commit, the place of a line's run. `isBreak`: its questions or scorers differ from those of the run before. */
  lines: { name: string; points: ({ run: number; isBreak: boolean } | null)[] }[];
  /** The places of the runs that have a commit but are in no line, each with the reason. */
  leftOut: [run: number, reason: string][];
}

/** As in `5 of 40 questions`. Empty for a run on all of its data. */
export function formatSelection({ summary }: StoredRun): string {
  const { n_selected = 0, n_available = 0 } = summary ?? {};
  return n_selected < n_available
    ? `${formatCount(n_selected)} of ${pluralize(n_available, 'question')}`
    : '';
}

/**
 * A line for each task, model and topology, on which the last run at a commit counts. A run on some of the questions
 * is only set beside runs on the same ones, and an unfinished run or one with errors is left out.
 */
export function buildHistory(runs: StoredRun[]): History {
  const dated = runs
    .flatMap((run, place) => {
      const { commit, created_at: time, setup, model_name, question_hashes } = run.summary ?? {};
      if (!commit || !time) return [];
      const ids = [...run.scores.keys()].sort();
      const terms = hashJson([ids.map((id) => [id, question_hashes?.get(id) ?? '']), setup?.scorers ?? {}]);
      const selection = formatSelection(run);
      const facts = [setup?.task, setup?.data, model_name, setup?.topology];
      const flaw = run.partial
        ? 'unfinished'
        : [...run.scores.values()].flat().includes('error')
          ? 'errors'
          : '';
      return { place, commit, time, terms, selection, facts, flaw };
    })
    .sort((a, b) => a.time.localeCompare(b.time));
  const groups = groupBy(
    dated.filter(({ flaw }) => !flaw),
    ({ facts, selection, terms }) => JSON.stringify([facts, selection && terms]),
  );
  const kept = [...groups.values()]
    .map((group) => [...new Map(group.map((run) => [run.commit, run])).values()])
    .filter((line) => line.length > 1 || !line[0]?.selection);
  const plotted = dated.filter((run) => kept.some((line) => line.includes(run)));
  const commits = [...groupBy(plotted, ({ commit }) => commit)];
  const varies = (_: unknown, index: number): boolean =>
    plotted.some(({ facts }) => facts[index] !== plotted[0]?.facts[index]);
  return {
    commits: commits.map(([commit, [first]]) => [commit, first?.time.slice(0, 10) ?? '']),
    lines: kept.map((line) => {
      const { facts = [], selection } = line[0] ?? {};
      const ordered = commits.map(([commit]) => line.find((run) => run.commit === commit));
      const words = facts.some(varies) ? facts.filter(varies) : facts.slice(2);
      return {
        name: [...new Set([...words, selection])].filter(Boolean).join(' · '),
        points: ordered.map((run, index) => {
          const { terms } = ordered.slice(0, index).findLast(Boolean) ?? run ?? {};
          return run ? { run: run.place, isBreak: terms !== run.terms } : null;
        }),
      };
    }),
    leftOut: dated
      .filter((run) => !plotted.includes(run))
      .map(({ place, flaw, selection }) => [place, flaw || selection || 'a later run at its commit']),
  };
}
