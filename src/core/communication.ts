import { z } from 'zod';
import { parseJson } from '../util/files.ts';

export const COMMUNICATIONS = ['freeform', 'semi_structured', 'structured_soft'] as const;
export type Communication = (typeof COMMUNICATIONS)[number];

interface Report {
  status: string;
  summary: string;
  evidence: string;
  confidence: string;
  next: string;
}

interface ReportFormat {
  instructions: string;
  isValid(text: string): boolean;
  render(report: Report): string;
}

const STATUSES = ['not_started', 'in_progress', 'completed', 'blocked'] as const;
const CONFIDENCES = ['low', 'medium', 'high'] as const;
const ANSWER_LAST = 'If you give an answer line, put it after the report.';

const TAG = /^[ \t]*\[(STATUS|SUMMARY|EVIDENCE_OR_TESTS|CONFIDENCE|NEXT)\][ \t\r]*$/m;

function renderSections({ status, summary, evidence, confidence, next }: Report): string {
  const sections = { STATUS: status, SUMMARY: summary, EVIDENCE_OR_TESTS: evidence, CONFIDENCE: confidence };
  return Object.entries({ ...sections, NEXT: next })
    .map(([tag, text]) => `[${tag}]\n${text}`)
    .join('\n');
}

function hasSections(text: string): boolean {
  const [, ...parts] = text.split(TAG);
  const section = (tag: string): string => {
    return parts.includes(tag) ? (parts[parts.lastIndexOf(tag) + 1] ?? '').trim().toLowerCase() : '';
  };
  return (
    ['SUMMARY', 'EVIDENCE_OR_TESTS', 'NEXT'].every(section) &&
    STATUSES.some((status) => section('STATUS').startsWith(status)) &&
    CONFIDENCES.some((confidence) => section('CONFIDENCE').startsWith(confidence))
  );
}

function renderJson({ evidence, ...fields }: Report): string {
  return `JSON_REPORT:\n${JSON.stringify({ ...fields, payload: { evidence } })}\nEND_JSON_REPORT`;
}

const jsonReport = z.object({
  status: z.enum(STATUSES),
  summary: z.string().min(1),
  confidence: z.enum(CONFIDENCES),
  next: z.string(),
  payload: z.record(z.string(), z.unknown()),
});

function hasJsonReport(text: string): boolean {
  const start = text.indexOf('JSON_REPORT:');
  const end = text.indexOf('END_JSON_REPORT', start);
  if (start === -1 || end === -1) return false;
  return jsonReport.safeParse(parseJson(text.slice(start + 'JSON_REPORT:'.length, end))).success;
}

const TEMPLATE: Report = {
  status: `<one of: ${STATUSES.join(', ')}>`,
  summary: '<your conclusion, in a sentence or two>',
  evidence: '<the reasoning and checks behind it>',
  confidence: `<one of: ${CONFIDENCES.join(', ')}>`,
  next: '<what should happen next>',
};

export const REPORT_FORMATS: Partial<Record<Communication, ReportFormat>> = {
  semi_structured: {
    instructions: `Write your reply as this report, with each tag on a line of its own:\n${renderSections(TEMPLATE)}\n${ANSWER_LAST}`,
    isValid: hasSections,
    render: renderSections,
  },
  structured_soft: {
    instructions: `Write your reply as this report, in valid JSON and with no code fence:\n${renderJson(TEMPLATE)}\n${ANSWER_LAST}`,
    isValid: hasJsonReport,
    render: renderJson,
  },
};

/**
 * What another agent gets to read. A valid report passes untouched. Anything else is wrapped whole, with the
 * sender's answer line after it, where the format puts it.
 */
export function handOff(communication: Communication, text: string, answerLine: string | null): string {
  const format = REPORT_FORMATS[communication];
  if (!format || format.isValid(text)) return text;
  const stated = /confidence\W{1,12}(?:is )?(low|medium|high)\b/i.exec(text)?.[1];
  const report = format.render({
    status: 'completed',
    summary: 'The whole message is given as the evidence.',
    evidence: text,
    confidence: stated?.toLowerCase() ?? 'medium',
    next: 'Read the evidence and do your own part.',
  });
  return answerLine ? `${report}\n${answerLine}` : report;
}

/** The line that states a letter in the contract's form. */
export function formatAnswerLine(letter: string): string {
  return `Answer: ${letter}`;
}
