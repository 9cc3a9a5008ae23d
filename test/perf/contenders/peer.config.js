export default {
  test: { include: ['peer.js'], maxConcurrency: 32, pool: 'threads', reporters: ['vitest-evals/reporter'] },
};
