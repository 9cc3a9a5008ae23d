import { serve } from './fixtures.ts';
import { project, using } from './project.ts';

/** Source text: a Vite plugin that imports a `.md` file as its text. It would break if it were applied twice. */
export const MARKDOWN = `{ name: 'markdown', transform: (text, id) => id.endsWith('.md') ? 'export default ' + JSON.stringify(text) : null }`;

/** A config file whose object holds the given source text. `here` makes a path absolute. */
export const config = (body) => `import { proctor } from 'vitest-proctor/plugin';
const here = (path) => new URL(path, import.meta.url).pathname;
export default { ${body} };`;

/** An eval of two questions, each of which is the value of `text` after `imports`. */
export const askingEval = (
  imports,
  text = 'prompt',
) => `import { defineTask, describeEval, exact } from 'vitest-proctor';
${imports}
const questions = ['a', 'b'].map((id) => ({ id, input: '<' + ${text} + '>', expected: 'yes' }));
await describeEval(defineTask({ name: 'asking', data: questions, scorers: { correct: exact() } }), { minAccuracy: 1 });`;

const ALIASED = askingEval("import prompt from '@/prompt.md';");

/** Two packages that give `@/` different meanings, and a root that gives it a third. */
export const MONOREPO = {
  'vitest.config.ts': config(
    `plugins: [proctor({ concurrency: 1 })], resolve: { alias: { '@': here('src'), '#root': here('src') } },
    test: { projects: ['packages/*'] }`,
  ),
  'src/prompt.md': 'root',
  'src/suffix.ts': "export default '!';",
  'packages/a/vitest.config.ts': config(`plugins: [${MARKDOWN}], test: { alias: { '@': here('src') } }`),
  'packages/a/src/prompt.md': 'a',
  'packages/a/evals/own.eval.ts': ALIASED,
  'packages/b/vite.config.js': config(`plugins: [${MARKDOWN}], resolve: { tsconfigPaths: true }`),
  'packages/b/tsconfig.json': '{ "compilerOptions": { "paths": { "@/*": ["./lib/*"] } } }',
  'packages/b/lib/prompt.md': 'b',
  'packages/b/evals/own.eval.ts': askingEval(
    "import prompt from '@/prompt.md'; import suffix from '#root/suffix';",
    'prompt + suffix',
  ),
};

/** A project whose server says yes. `asked` lists the questions that have reached it. */
export async function askingProject(files) {
  const server = await serve(() => 'yes', { latency: 20 });
  const asked = () => server.requests.map((request) => /<(.*)>/.exec(request.text)?.[1]);
  return { server, asked, ...project(files, using(server)) };
}

/** A package whose eval needs every kind of setting, and must get none of its set-up for tests. */
export const FULL_PACKAGE = {
  'vitest.config.ts': config(`
    plugins: [proctor({ concurrency: 1 }), [Promise.resolve(${MARKDOWN})], {
      name: 'virtual',
      config: () => ({ test: { setupFiles: [here('setup.ts')], environment: './missing.ts' } }),
      resolveId: (id) => (id === 'virtual:word' ? '\\0word' : null),
      load: (id) => (id === '\\0word' ? 'export default "virtual"' : null),
    }],
    define: { __TEXT__: '"defined"', __CODE__: '1 + 1' },
    resolve: { alias: { '@': here('src') } },
    ssr: { noExternal: true, resolve: { conditions: ['source'] } },
    test: { setupFiles: ['setup.ts'], env: { HOST_ONLY: 'leaked' } }`),
  'package.json': JSON.stringify({
    type: 'module',
    imports: { '#build': { source: './src/build.ts', default: './missing.js' } },
  }),
  'setup.ts': "throw new Error('The set-up ran.');",
  'src/build.ts': "export default 'source';",
  'src/prompt.md': 'markdown',
  'evals/own.eval.ts': askingEval(
    "import prompt from '@/prompt.md'; import word from 'virtual:word'; import build from '#build';",
    "[prompt, word, build, __TEXT__, __CODE__, import.meta.env.MODE, process.env.HOST_ONLY ?? 'unset'].join(' ')",
  ),
};
export const FULL_QUESTION = 'markdown virtual source defined 2 test unset';
