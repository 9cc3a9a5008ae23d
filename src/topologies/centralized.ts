import type { Tool } from '../core/chat.ts';
import type { BuiltInTopology } from '../core/reading.ts';
import type { Roster } from '../core/roster.ts';
import type { Team, Turn } from '../core/topology.ts';
import { defineTextTool } from '../tools/text-tool.ts';
import { formatPosts, openGroupChat, planCrew, terminates } from './group-chat.ts';

export const DELEGATION_PREFIX = 'delegate_to_';

function delegationTool({ role, duty }: { role: string; duty: string }): Tool {
  return defineTextTool({
    name: DELEGATION_PREFIX + role,
    description: `Asks ${role} to ${duty}.`,
    parameter: { name: 'instructions', description: 'what the worker should do' },
    run: (instructions) => `Sent to ${role}: ${instructions}`,
  });
}

/** A turn as the rest of the chat reads it: the tools that it used, then its words. */
function formatPost(turn: Turn, team: Team, silent = false): string {
  const used = turn.calls.filter(({ name, args }) => args && !name.startsWith(DELEGATION_PREFIX));
  const lines = used.map(({ name, args, result }) => `${name}(${JSON.stringify(args)}) gave ${result}`);
  return [...lines, ...(silent ? [] : [team.handOff(turn)])].join('\n');
}

export function centralized(size: number, roster: Roster): BuiltInTopology {
  const {
    manager: managerRole,
    workers: members,
    turnCap,
    termination,
    toScored,
    ...roles
  } = planCrew(size, roster);
  // For a manager that neither delegates nor ends, which would otherwise be asked the same again.
  const nudge = `Delegate the next step, or finish. ${termination}`;
  const note = `Work reaches your workers only through the ${DELEGATION_PREFIX} tools. They are: ${members.map(({ role }) => role).join(', ')}. ${termination}`;
  return {
    name: 'centralized',
    ...roles,
    async run(question, team) {
      const chat = openGroupChat(question);
      const turns: Turn[] = [];
      const spent = (): number => turns.reduce((total, { requests }) => total + requests, 0);
      const manager = team.agent(managerRole, 0, {
        note,
        tools: members.map(delegationTool),
        stepwise: true,
        stopWhen: (text) => terminates(text) || spent() + 1 >= turnCap,
      });
      const workers = members.map(({ role, withoutTaskTools }) => ({
        role,
        agent: team.agent(role, 0, { maxRequests: 15, withoutTaskTools }),
      }));

      let last: Turn | undefined;
      do {
        const news = formatPosts(chat.takeUnread(managerRole));
        // With nothing unread, the manager is nudged, unless it has a tool's result to go on from.
        last = await manager.ask(news || (last?.calls.length ? [] : nudge));
        turns.push(last);
        const said = formatPost(last, team, !last.text);
        if (said) chat.posts.push({ name: managerRole, content: said });

        // Every delegation of a reply runs, where the reference runs only the first.
        for (const { name, args } of last.calls) {
          const worker = workers.find(({ role }) => DELEGATION_PREFIX + role === name);
          if (!worker || !args || spent() >= turnCap) continue;
          chat.posts.push({
            name: managerRole,
            content: `To ${worker.role}:\n${team.handOff(args.instructions ?? '')}`,
          });
          const report = await worker.agent.ask(formatPosts(chat.takeUnread(worker.role)));
          turns.push(report);
          chat.posts.push({ name: worker.role, content: formatPost(report, team) });
        }
      } while (!terminates(last.text) && (turns.at(-1) !== last || spent() < turnCap));

      // Newest first: the manager's last word, or else the latest agent that gave an answer.
      return { ...team.decide(...turns.toReversed().map(toScored)), capped: !terminates(last.text) };
    },
    listRowFields: ({ turns }) => ({
      n_messages: turns.reduce((total, { requests, calls }) => total + requests + calls.length, 1),
    }),
  };
}
