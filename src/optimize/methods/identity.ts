import { FAMILIES, type Method } from '../method.ts';

/** The control: it keeps the seed prompts, so its gain must come out as zero. */
export const method: Method = {
  grid: FAMILIES,
  reflects: false,
  optimize: async () => 'identity_no_search',
};
