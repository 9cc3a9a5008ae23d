interface Box {
  /** Where the command starts, and where the box is over. */
  start: number;
  end: number;
  /** Where its content starts and ends. */
  from: number;
  to: number;
}

// A box without braces holds only a number, since prose can speak of "the \boxed command". Escapes are matched so that
// `\{` is not counted as a brace.
const BOX_OR_BRACE =
  /\\{1,2}(?:boxed|fbox)\s{0,20}(?:(\{)|(-?\d{1,40}(?:[./]\d{1,40})?)(?=[.,]?(?:$|\$|\\[)\]]|\s(?![-+*/^\\]))))|\\[^a-z]|[{}]/g;

const PLACEHOLDER = /^(?:(?:(?:your|the|my)?(?:final)?answer(?:goes)?(?:here)?)|[lc]?dots)?$/i;

function isPlaceholder(content: string): boolean {
  return PLACEHOLDER.test(content.replace(/\\(?:text|math)[a-z]*|[\s\\{}<>[\]_.…?]/g, ''));
}

/** Every complete box, in the order in which they start. */
function findBoxes(text: string): Box[] {
  const boxes: Box[] = [];
  const open: (Box | undefined)[] = [];
  for (const { 0: match, 1: brace, 2: number, index: start } of text.matchAll(BOX_OR_BRACE)) {
    const after = start + match.length;
    if (number) boxes.push({ start, from: after - number.length, to: after, end: after });
    else if (brace) {
      const box = { start, from: after, to: -1, end: -1 };
      boxes.push(box);
      open.push(box);
    } else if (match === '{') open.push(undefined);
    else if (match === '}') Object.assign(open.pop() ?? {}, { to: start, end: after });
  }
  return boxes.filter((box) => box.end >= 0);
}

/** The outermost boxes that hold something, each without the frames of any boxes inside it. */
function readBoxes(text: string): (Box & { content: string })[] {
  const boxes = findBoxes(text);
  const isFrame = new Uint8Array(text.length);
  const outermost: Box[] = [];
  for (const box of boxes) {
    isFrame.fill(1, box.start, box.from).fill(1, box.to, box.end);
    if (box.start >= (outermost.at(-1)?.end ?? 0)) outermost.push(box);
  }
  return outermost
    .map((box) => {
      const characters = text.slice(box.from, box.to).split('');
      const content = characters.filter((_, offset) => !isFrame[box.from + offset]).join('');
      return { ...box, content: content.trim() };
    })
    .filter(({ content }) => !isPlaceholder(content));
}

/** How the text between two boxes makes them one answer, if it does. */
function readJoint(between: string): string | undefined {
  if (between.length > 80) return undefined;
  const words = between
    .replace(/\\(?:text|q?quad|[()[\],;! ])|[${}*()]/g, ' ')
    .replace(/\\?[a-z]+(?:_\s*\d)?\s*=\s*$/i, '')
    .trim();
  if (/^,?\s*or\b[a-z ,]*$/i.test(words)) return ' \\text{ or } ';
  return /^(?:,|,?\s*and)$/i.test(words) ? ', ' : undefined;
}

/**
 * Boxes that close a reply side by side are one answer. So `\boxed{5} and \boxed{-3}` gives both solutions, and a
 * hedge such as `\boxed{3} or \boxed{5}` is not taken for 5.
 */
function readClosingBoxes(reply: string): string | null {
  const boxes = readBoxes(reply);
  let later = boxes.pop();
  if (!later) return null;
  const seen = new Set([later.content]);
  let answer = later.content;
  for (const box of boxes.reverse()) {
    const joint = readJoint(reply.slice(box.end, later.start));
    if (!joint) break;
    if (!seen.has(box.content)) answer = box.content + joint + answer;
    seen.add(box.content);
    later = box;
  }
  return answer;
}

/** The X of "the answer is X" or "Answer: X", where that is the last thing that the reply says. */
function readClosingStatement(reply: string): string | null {
  const ending = reply
    .trimEnd()
    .slice(-500)
    .replace(/\bTERMINATE$|\*\*(?!\d)|(?<![\w)])\*\*/g, '');
  const label = [...ending.matchAll(/\banswer(?: is\b:?|:)/gi)].at(-1);
  if (!label) return null;
  const [line = '', ...rest] = ending
    .slice(label.index + label[0].length)
    .replace(/(?<!\\)\$|\\[()[\]]/g, '')
    .trim()
    .split('\n');
  const answer = line.replace(/(?:\.\s+I hope\b.*|,? (?:because|since)\b.*|\.\s*)$/, '').trim();
  // A box that is still here was cut off or empty.
  const isUnusable = isPlaceholder(answer) || /\\(?:boxed|fbox)/.test(answer);
  return isUnusable || /\d/.test(rest.join('')) ? null : answer;
}

/** The X of a reply that ends on "... is X.", where X is a number or a formula. The full stop shows that it is whole. */
function readClosingValue(reply: string): string | null {
  const [, formula, number] =
    / (?:is|are|equals):? (?:\$([^$\n]+)\$|(-?\d[\d.,/]*))\.$/.exec(reply.trimEnd().slice(-300)) ?? [];
  return formula ?? number ?? null;
}

/**
 * The answer of a reply whose thinking has been dropped. A box that was cut off does not count, so the box that opened
 * the reply stands. `lenient` is for small models that never box.
 */
export function extractBoxed(reply: string, mode: 'standard' | 'lenient'): string | null {
  return (
    readClosingBoxes(reply) ??
    (mode === 'lenient' ? (readClosingStatement(reply) ?? readClosingValue(reply)) : null)
  );
}

/** The reference's reading: the last literal `\boxed{`, untrimmed, with escaped braces counted as braces. */
export function extractAsReference(reply: string): string | null {
  const command = '\\boxed{';
  const start = reply.lastIndexOf(command);
  if (start < 0) return null;
  const from = start + command.length;
  let depth = 1;
  for (let index = from; index < reply.length; index++) {
    if (reply[index] === '{') depth++;
    if (reply[index] === '}' && --depth === 0) return reply.slice(from, index);
  }
  return null;
}

/** The expected answer of a MATH problem: the last box of its solution. */
export function readGold(solution: string): string | null {
  return readBoxes(solution).at(-1)?.content ?? null;
}
