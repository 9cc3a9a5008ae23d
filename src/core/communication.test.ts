import fc from 'fast-check';
import { expect, test } from 'vitest';
import { handOff, REPORT_FORMATS } from './communication.ts';

test.for(Object.entries(REPORT_FORMATS))(
  'a %s hand-off is a valid report that ends with the answer',
  ([name, format]) => {
    const property = fc.property(
      fc.lorem({ mode: 'sentences' }),
      fc.string({ unit: 'binary' }),
      (words, noise) => {
        const passed = handOff(name, words + noise, 'Answer: C');
        expect(format.isValid(passed)).toBe(true);
        expect(passed).toContain(words);
        expect(passed).toMatch(/\nAnswer: C$/);
      },
    );
    fc.assert(property, { seed: 1 });
  },
);

test.for([
  ['semi_structured', '[STATUS]\ndone\n[SUMMARY]\ns\n[EVIDENCE_OR_TESTS]\ne\n[CONFIDENCE]\nlow\n[NEXT]\nn'],
  ['semi_structured', '[STATUS]\ncompleted\n[SUMMARY]\n[EVIDENCE_OR_TESTS]\ne\n[CONFIDENCE]\nlow\n[NEXT]\nn'],
  [
    'structured_soft',
    'JSON_REPORT:\n{"status":"completed","summary":"s","confidence":"low","next":"n","payload":[]}\nEND_JSON_REPORT',
  ],
  ['structured_soft', 'JSON_REPORT:\n{"status":"completed"'],
])('an invalid %s report is not counted as parsed', ([name, text]) => {
  expect(REPORT_FORMATS[name].isValid(text)).toBe(false);
});
