import type { Method } from '../method.ts';

/** Each loads only when it is chosen, which keeps `--help` quick. */
export const METHODS = {
  identity: () => import('./identity.ts'),
  mipro: () => import('./mipro/index.ts'),
  gepa: () => import('./gepa/index.ts'),
  mapro: () => import('./mapro/index.ts'),
  maspo: () => import('./maspo/index.ts'),
} satisfies Record<string, () => Promise<{ method: Method }>>;

export type MethodName = keyof typeof METHODS;
