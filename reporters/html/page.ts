import { createHash } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { dirname, join } from 'node:path';
import { shippedPath } from '../../src/util/paths.ts';
import type { Report } from './data.ts';

const SCRIPTS = ['shared.js', 'tables.js', 'charts.js', 'transcript.js', 'grid.js'];

/** A browser hashes a script after turning its line ends into LF. */
function source(path: string): string {
  return readFileSync(path, 'utf8').replaceAll('\r\n', '\n');
}

function template(name: string): string {
  return source(shippedPath('templates', 'report', name));
}

function chartLibrary(): string {
  const folder = dirname(createRequire(import.meta.url).resolve('chart.js'));
  return source(join(folder, 'chart.umd.min.js')).replace(/^\/\/# sourceMappingURL=.*$/m, '');
}

function hashForPolicy(code: string): string {
  return `'sha256-${createHash('sha256').update(code).digest('base64')}'`;
}

/** With no `<` in it, nothing in the value can end the element. */
function renderData(attribute: string, value: unknown): string {
  return `<script type="application/json" ${attribute}>${JSON.stringify(value).replaceAll('<', '\\u003c')}</script>\n`;
}

/** The page, in pieces. Its policy lets it run our own code and nothing else, and fetch nothing. */
export function* renderPage({ texts, ...report }: Report): Generator<string> {
  const style = template('style.css');
  const library = chartLibrary();
  // The scripts become one module, so their imports of each other go.
  const script = SCRIPTS.map((name) => template(name).replace(/^import [^;]*;\n/gm, '')).join('\n');
  const policy = `default-src 'none'; base-uri 'none'; form-action 'none'; style-src ${hashForPolicy(style)}; script-src ${hashForPolicy(library)} ${hashForPolicy(script)}`;
  yield `<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="${policy}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>Eval report</title>
<style>${style}</style>
</head>
<body>
${template('body.html')}`;
  yield renderData('id="report"', report);
  // One element each, so that the page parses a text only when it is opened.
  for (const [index, text] of texts.entries()) yield renderData(`id="text-${index}"`, text);
  yield `<script>${library}</script>\n<script type="module">${script}</script>\n</body>\n</html>\n`;
}
