/** The embedded model. It has a file of its own, so that naming it loads nothing. */
export const LOCAL_MODEL = { name: 'SmolLM2-360M-Instruct', maxTokens: 256, downloadMegabytes: 726 };
