import fc from 'fast-check';
import createMarkdown from 'markdown-it';
import { expect, it } from 'vitest';
import { renderMarkdown } from './markdown.ts';

const { raw } = String;
const { unescapeAll } = createMarkdown().utils;

/** What a reader sees, with each typeset formula as its TeX in ⟦ ⟧, and bold in its stars. */
const read = (text) =>
  renderMarkdown(text)
    ?.replace(/<span class="katex">.*?<annotation[^>]*>(.*?)<\/annotation>.*?<\/span>/gs, '⟦$1⟧')
    .replace(/<\/?strong>/g, '**')
    .replace(/<[^>]*>/g, '')
    .replace(/&[#\w]+;/g, unescapeAll)
    .trim() ?? text;

it.for([
  'So 2*3*4 = 24, and 10**2 - 5**2 = 75',
  'f(*args, **kwargs) in __init__ and _private_',
  'src/**/*.ts and lib/**/*.js, or **/a/**',
  raw`C:\Users\_me_\*.txt and \\server\share`,
  'It is US$15, that is 15$',
  'It is $15, that is 15$, or $5 to $6',
  'cp $HOME/$USER $PATH:$(pwd)',
  raw`\$5 and \$6`,
  'x\n=\ny\n---\n> 5 &lt; ~~6~~ <b>',
  'def f():\n    return 1',
  '[a](b) ![c](d)',
  '$50% + x$',
  raw`\[x = 1 \\ y = 2\]`,
  raw`\(\unknown{a*b*c}\) and \(\phantom{5}\) and \(\href{a}{b}\)`,
  raw`\boxed{no solution}`,
  raw`\begin{array}{r}5\\-3\\\hline2\end{array}`,
  raw`a cut one \] and \[ 2*3*4 \\`,
])('leaves %j as it was written', (text) => {
  expect(read(text)).toBe(text);
  expect(renderMarkdown(text)).not.toContain('<strong>');
});

it.for([
  [raw`a \[x\] b $$y$$ c \(z\) d $w$.`, 'a⟦x⟧b⟦y⟧c ⟦z⟧ d ⟦w⟧.'],
  [raw`So \boxed{\frac{1}{2}}.`, raw`So ⟦\boxed{\frac{1}{2}}⟧.`],
  ['\\[\na\n\n- b\n=\n|c|\n\\]', '⟦\na\n\n- b\n=\n|c|\n⟧'],
  [raw`\begin{align*}a&=1\\[2pt]b&=2\end{align*}`, raw`⟦\begin{align*}a&=1\\[2pt]b&=2\end{align*}⟧`],
  [raw`$5\% \text{ of it}$`, raw`⟦5\% \text{ of it}⟧`],
  ['a cut one$$\n$$x$$', 'a cut one$$\n⟦x⟧'],
  ['`$x$` and $y$', '$x$ and ⟦y⟧'],
])('typesets %j', ([text, shown]) => expect(read(text)).toBe(shown));

it('keeps the # of what may be a comment', () => {
  expect(renderMarkdown('# count them\nn = 3')).toContain('# count them');
});

it('renders headings, bold, code, tables and lists, whose markers stay', () => {
  const html = renderMarkdown(
    '## A\n\n**b `*c*`** d\n\n| $|e|$ |\n|--:|\n| f |\n\n3. g\n7. h\n\n+ 5\n\n```py\ni\n```',
  );
  expect(html).toMatch(/<h2>A.*<strong>b <code>.*<th><span class="katex">.*>3\.<.*>7\.<.*>\+<.*py.*<code>i/s);
});

it('gives up on what the parser would drop, and on very long texts', () => {
  for (const text of ['| a |\n|---|\n| b | c |', `${'- '.repeat(30)}a`, 'a'.repeat(200_001)])
    expect(renderMarkdown(text)).toBeUndefined();
});

it('loses no character outside the delimiters of formulas and the marks of headings, tables and code', () => {
  const pieces = raw`* ** _ __ \ \\ $ $$ \[ \] \( \) \boxed{ { } \frac \begin{align*} \end{align*} # | |-| ~~~ - + = > < & &lt; % ^ 1. 2) 7 x so . ! [ ] ( ) " : /`;
  const piece = fc.constantFrom(...pieces.split(' '), '`', '```', ' ', ' ', ' ', '\n', '\n', '\n\n', '    ');
  const marks = /[\s#|`~]/g;
  fc.assert(
    fc.property(fc.array(piece, { maxLength: 30, size: 'max' }), (parts) => {
      const text = parts.join('');
      const pattern = read(text)
        .replace(marks, '')
        .replace(/[^\w⟦⟧]/g, '\\$&')
        .replaceAll('⟦', raw`(?:\\[[(]|\$\$?)?`)
        .replaceAll('⟧', raw`(?:\\[\])]|\$\$?)?`);
      const hasTable = renderMarkdown(text)?.includes('<table>');
      const written = hasTable ? text.replace(/^[-|: ]*-[-|: ]*$/m, '') : text;
      expect(written.replace(marks, '')).toMatch(new RegExp(`^${pattern}$`));
    }),
    { seed: 25, numRuns: 1500 },
  );
});
