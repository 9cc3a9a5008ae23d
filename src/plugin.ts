export { proctor } from './vitest/plugin.ts';
