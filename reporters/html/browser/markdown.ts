import { tex } from '@mdit/plugin-tex';
import katex from 'katex';
import createMarkdown from 'markdown-it';
import { element } from './shared.ts';

/** Longer texts show as their source, so that opening one never stalls the page. */
const MAX_LENGTH = 200_000;

// Raw HTML is escaped, and links and images stay as they were written.
const markdown = createMarkdown({ html: false, breaks: true }).disable([
  'link',
  'image',
  'autolink',
  'reference',
]);

function renderFormula(source: string, displayMode: boolean): string {
  try {
    // MathML needs no fonts or style sheet.
    return katex.renderToString(source, { displayMode, output: 'mathml', strict: 'ignore', maxSize: 10 });
  } catch {
    return `<code>${markdown.utils.escapeHtml(source)}</code>`;
  }
}

markdown.use(tex, { delimiters: 'all', render: renderFormula });

export function renderText(text: string): HTMLElement {
  if (text.length > MAX_LENGTH) return element('pre', {}, text);
  // The page's policy forbids inline styles, which tables and some formulas carry. In text, a quote is escaped.
  const innerHTML = markdown.render(text).replace(/ style="[^"]*"/g, '');
  return element('div', { className: 'prose', innerHTML });
}
