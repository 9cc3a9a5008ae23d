import type { Member, Roster } from '../core/roster.ts';
import type { Topology, Turn } from '../core/topology.ts';

export const ASKER = 'user';

export interface Post {
  name: string;
  content: string;
}

/** One transcript that a manager and its workers share. Each of them already holds its own words. */
interface GroupChat {
  posts: Post[];
  /** What others have posted since `name` last asked. */
  takeUnread(name: string): Post[];
}

export function openGroupChat(question: string): GroupChat {
  const posts = [{ name: ASKER, content: question }];
  const seen = new Map<string, number>();
  return {
    posts,
    takeUnread(name) {
      const news = posts.slice(seen.get(name) ?? 0).filter((post) => post.name !== name);
      seen.set(name, posts.length);
      return news;
    },
  };
}

/** Others' words go into a user's message under their names, since every chat template accepts that. */
export function formatPosts(posts: Post[]): string {
  return posts
    .map(({ name, content }) => (name === ASKER ? content : `--- ${name} ---\n${content}`))
    .join('\n\n');
}

export function terminates(text: string): boolean {
  return /\bTERMINATE\b/.test(text);
}

/** A manager and its workers. */
interface Crew extends Pick<Topology, 'roles' | 'answering' | 'feeds'> {
  manager: string;
  workers: Member[];
  turnCap: number;
  /** Tells the manager how to end the chat. */
  termination: string;
  /** A turn as it is scored. The word that ends the chat is no part of an answer. */
  toScored(turn: Turn): Turn;
}

export function planCrew(size: number, { workers, turnCap = size > 2 ? 16 : 8, answerLine }: Roster): Crew {
  const manager = size > 4 ? `manager_r${size}` : 'manager';
  return {
    manager,
    workers,
    turnCap,
    roles: [manager, ...workers.map(({ role }) => role)],
    answering: [manager, ...workers.filter(({ answers }) => answers).map(({ role }) => role)],
    feeds: Object.fromEntries([
      [manager, workers.map(({ role }) => role)],
      ...workers.map(({ role }) => [role, [manager]]),
    ]),
    termination: answerLine
      ? 'When the answer is settled, write your answer line, and TERMINATE on the line after it.'
      : 'When the answer is settled, give it in the form that was asked for, and write TERMINATE on the line after it.',
    toScored: (turn) =>
      answerLine ? turn : { ...turn, content: turn.content.replace(/\*{0,2}\bTERMINATE\b[*.!]{0,3}/g, '') },
  };
}
