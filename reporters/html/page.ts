import { createHash } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { shippedPath } from '../../src/util/paths.ts';
import type { Report } from './data.ts';

/** Also tells a report from other pages. */
export const TITLE = '<title>Eval report</title>';

/** A browser hashes a script after turning its line ends into LF. */
function readBuilt(name: string): string {
  return readFileSync(shippedPath('dist', 'report', name), 'utf8').replaceAll('\r\n', '\n');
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
  const [style, script] = [readBuilt('style.css'), readBuilt('main.js')];
  const policy = `default-src 'none'; base-uri 'none'; form-action 'none'; style-src ${hashForPolicy(style)}; script-src ${hashForPolicy(script)}`;
  yield `<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="${policy}">
<meta name="viewport" content="width=device-width, initial-scale=1">
${TITLE}
<style>${style}</style>
</head>
<body>
${readBuilt('body.html')}`;
  yield renderData('id="report"', report);
  // One element each, so that the page parses a text only when it is opened.
  for (const [index, text] of texts.entries()) yield renderData(`id="text-${index}"`, text);
  yield `<script type="module">${script}</script>\n</body>\n</html>\n`;
}
