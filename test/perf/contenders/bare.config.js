// The floor: no reporter at all.
export default { test: { include: ['bare.js'], maxConcurrency: 32, pool: 'threads', reporters: [{}] } };
