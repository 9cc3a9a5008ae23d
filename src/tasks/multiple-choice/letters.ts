export const LETTERS = 'ABCD';
