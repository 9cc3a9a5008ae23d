/** These solutions box their answers one by one, so their last box is only a part of the answer. */
export const CORRECTED_GOLDS: Record<string, string> = {
  math_a2c5824c01: '5, -3',
  math_1bd31aa3d2: '30^\\circ, 150^\\circ',
  math_3f32b8d2e6: '-1, 2',
  math_475beda204: '\\frac{\\pi}{4}, \\frac{5\\pi}{4}',
};
