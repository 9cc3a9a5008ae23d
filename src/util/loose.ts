/** The type of a user's own value where nothing says more, such as a column of a file. Any code fits it. */
// biome-ignore lint/suspicious/noExplicitAny: `unknown` would refuse every scorer and agent that reads the value
export type Loose = any;
