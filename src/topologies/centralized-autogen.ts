import type { BuiltInTopology } from '../core/reading.ts';
import type { Roster } from '../core/roster.ts';
import type { Agent, Team, Turn } from '../core/topology.ts';
import { ASKER, formatPosts, openGroupChat, type Post, planCrew, terminates } from './group-chat.ts';

const SELECTOR_ATTEMPTS = 3;

/** The roles that a reply names, in any letter case. The longest goes first, so `fact-checker` is not also `checker`. */
function listNamedRoles(reply: string, roles: string[]): string[] {
  const names = roles.toSorted((a, b) => b.length - a.length).map((role) => role.replace(/\W/g, '\\$&'));
  const found = reply.match(new RegExp(`(?<!\\w)(?:${names.join('|')})(?!\\w)`, 'gi')) ?? [];
  return roles.filter((role) => found.some((name) => name.toLowerCase() === role.toLowerCase()));
}

/** Asks the model who speaks next. Undefined when it will not name exactly one. */
async function selectSpeaker(
  team: Team,
  members: { role: string; duty: string }[],
  posts: Post[],
): Promise<string | undefined> {
  const roles = members.map(({ role }) => role);
  const request = `Reply with exactly one of these names, and nothing else: ${roles.join(', ')}.`;
  const selector = team.agent('selector', 0, { bare: true });
  let message = [
    'Choose who speaks next in a group chat. The members, and what each is there to do:',
    members.map(({ role, duty }) => `${role}: ${duty}`).join('\n'),
    `The chat so far:\n\n${formatPosts(posts)}`,
    request,
  ].join('\n\n');
  for (let attempt = 0; attempt < SELECTOR_ATTEMPTS; attempt++) {
    const named = listNamedRoles((await selector.ask(message)).text, roles);
    if (named.length === 1) return named[0];
    message = `That names ${named.length === 0 ? 'no member' : 'several members'}. ${request}`;
  }
  return undefined;
}

/** AutoGen's message flow: a group chat in which the manager has every other turn and a selector fills the rest. */
export function centralizedAutogen(size: number, roster: Roster): BuiltInTopology {
  const { manager, workers, turnCap, termination, toScored, ...roles } = planCrew(size, roster);
  const members = [
    { role: manager, duty: 'direct the others and give the final answer', withoutTaskTools: false },
    ...workers,
  ];
  return {
    name: 'centralized_autogen',
    ...roles,
    async run(question, team) {
      const chat = openGroupChat(question);
      const agents = new Map(
        members.map(({ role, withoutTaskTools }) => {
          const note = role === manager ? termination : undefined;
          return [role, team.agent(role, 0, { stepwise: true, withoutTaskTools, note })];
        }),
      );

      async function speak(name: string): Promise<Turn> {
        const news = chat.takeUnread(name);
        const turn = await (agents.get(name) as Agent).ask(
          news.length > 0 ? news : [{ name: ASKER, content: 'Go on.' }],
        );
        // A turn that calls tools keeps its words too, where AutoGen shows only the results.
        const results = turn.calls.map(({ result }) => result);
        const content = results.length > 0 ? [turn.text, ...results].join('\n').trim() : team.handOff(turn);
        chat.posts.push({ name, content });
        return turn;
      }

      let managersLast = await speak(manager);
      let latest = managersLast;
      let pick = manager;
      while (!terminates(latest.text) && chat.posts.length < turnCap) {
        if (latest.role === manager) pick = (await selectSpeaker(team, members, chat.posts)) ?? pick;
        latest = await speak(latest.role === manager ? pick : manager);
        if (latest.role === manager) managersLast = latest;
      }
      return { ...team.decide(toScored(managersLast)), capped: !terminates(latest.text) };
    },
    listRowFields: ({ turns }) => ({
      n_messages: 1 + turns.filter(({ role }) => role !== 'selector').length,
    }),
  };
}
