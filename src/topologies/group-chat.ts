import type { Topology } from '../core/topology.ts';
import { planCrew } from './roles.ts';

export const ASKER = 'user';
export const TERMINATION =
  'When the answer is settled, write your answer line, and TERMINATE on the line after it.';

export interface Post {
  name: string;
  content: string;
}

/** One transcript that a manager and its workers share. Each of them already holds its own words. */
export interface GroupChat {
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

export function formatPosts(posts: Post[]): string {
  return posts
    .map(({ name, content }) => (name === ASKER ? content : `--- ${name} ---\n${content}`))
    .join('\n\n');
}

export function terminates(text: string): boolean {
  return /\bTERMINATE\b/.test(text);
}

export function crewRoles(size: number): Pick<Topology, 'roles' | 'answering'> {
  const { manager, workers } = planCrew(size);
  const roles = [manager, ...workers.map(({ role }) => role)];
  return { roles, answering: roles.filter((role) => role === manager || role === 'verifier_worker') };
}
