import { defineConfig } from 'vitest/config';
import { proctor } from 'vitest-proctor/plugin';

export default defineConfig({ plugins: [proctor()] });
