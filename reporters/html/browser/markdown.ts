import createMarkdown, { type Token } from 'markdown-it';
import { FORMULA, isProse, typeset } from './formulas.ts';

// Only the Markdown that cannot be taken for arithmetic, code or a path is rendered. So `*`, `_`, `\`, `>`, HTML, links
// and the markers of lists stay as they were written.
const markdown = createMarkdown('zero').enable(['heading', 'list', 'table', 'fence', 'code', 'backticks']);
const { escapeHtml } = markdown.utils;

/** Longer texts show as their source, so that opening one never stalls the page. */
const MAX_LENGTH = 200_000;

/** Each formula is replaced by a numbered slot while the Markdown is read, which would otherwise cut into it. */
const SLOT = /\uE000(\d+)\uE000/g;
const FORMULA_OR_ESCAPE = new RegExp(String.raw`(\\[\\$])|${FORMULA}`, 'g');

/** Stars at the outer edges of words, unlike those of `10**2` and of a glob. */
const BOLD = /(?<=[\s>(])\*\*(?![\s*/.)])(.{1,500}?)(?<![\s*/(])\*\*(?=[\s<.,:;!?)])/g;
const CODE = /(<code>[^<]*<\/code>)/;

const fromToken = (render: (token: Token) => string) => (tokens: Token[], index: number) =>
  render(tokens[index] as Token);

Object.assign(markdown.renderer.rules, {
  // One `#` may open a comment in code that has no fence, so it stays.
  heading_open: fromToken(({ tag }) => (tag === 'h1' ? '<h1># ' : `<${tag}>`)),
  paragraph_open: () => '<p>',
  paragraph_close: () => '</p>\n',
  list_item_open: fromToken(({ info, markup }) => `<li><span class="marker">${info}${markup}</span>\n`),
  fence: fromToken(
    ({ info, content }) =>
      `<pre><small>${escapeHtml(info)}</small><code>${escapeHtml(content)}</code></pre>\n`,
  ),
});

/** Whether only markup is gone. The parser drops a row's surplus cells, and whatever is nested too deeply. */
function keepsText(source: string, tokens: Token[], html: string): boolean {
  const rules = new Set(tokens.map(({ type, map }) => type === 'table_open' && Number(map?.[0]) + 1));
  const lines = source.split(/\r\n?|\n/).filter((_, index) => !rules.has(index));
  const squeeze = (text: string): string => text.replace(/<[^>]*>|[\s#|`~]/g, '');
  return squeeze(escapeHtml(lines.join(''))) === squeeze(html);
}

/** A reply as HTML that is safe to insert. Undefined when it is to be shown as its source. */
export function renderMarkdown(text: string): string | undefined {
  if (text.length > MAX_LENGTH || text.includes('\uE000')) return undefined;
  const slots: string[] = [];
  const source = text.replace(FORMULA_OR_ESCAPE, (written, escaped) =>
    escaped || isProse(written) ? written : `\uE000${slots.push(written) - 1}\uE000`,
  );
  const tokens = markdown.parse(source, {});
  const html = markdown.renderer.render(tokens, markdown.options, {});
  if (!keepsText(source, tokens, html)) return undefined;

  const fill = (part: string, render: (written: string) => string | undefined): string =>
    part.replace(SLOT, (_, index) => render(slots[index] ?? '') ?? escapeHtml(slots[index] ?? ''));
  const withCode = html
    .split(CODE)
    .map((part, index) => (index % 2 ? fill(part, () => undefined).replaceAll('*', '&#42;') : part));
  const bold = withCode.join('').replace(BOLD, '<strong>$1</strong>');
  return (
    fill(bold, typeset)
      // A displayed formula ends its line by itself.
      .replace(
        /(?:(?<! ) +)?(<span class="katex"><math [^>]*display="block".*?<\/math><\/span>) *\n?/gs,
        '$1',
      )
      // The page's policy forbids inline styles, which tables and some formulas carry. In text, a quote is escaped.
      .replace(/ style="[^"]*"/g, '')
  );
}
