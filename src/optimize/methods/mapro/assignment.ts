import { maxBy } from '../../sampling.ts';

interface Edge {
  upstream: string;
  downstream: string;
  /** By upstream candidate, then by downstream candidate. */
  scores: number[][];
}

/**
 * The candidate for each role that maximizes the product of all node and edge scores, exactly, by max-product
 * message passing. The edges form a tree, each listed after the one that leads to it. Ties go to the earliest.
 */
export function bestAssignment(nodes: Record<string, number[]>, edges: Edge[]): Record<string, number> {
  // For each candidate, the best log score of its role and everything downstream.
  const beliefs = new Map(Object.entries(nodes).map(([role, scores]) => [role, scores.map(Math.log)]));
  const beliefsOf = (role: string): number[] => beliefs.get(role) as number[];
  const given = ({ downstream, scores }: Edge, candidate: number): number[] =>
    beliefsOf(downstream).map((belief, next) => belief + Math.log(scores[candidate]?.[next] as number));
  const argmax = (values: number[]): number => maxBy([...values.keys()], (index) => values[index] as number);

  for (const edge of edges.toReversed()) {
    const updated = beliefsOf(edge.upstream).map(
      (belief, candidate) => belief + Math.max(...given(edge, candidate)),
    );
    beliefs.set(edge.upstream, updated);
  }
  const chosen = Object.fromEntries([...beliefs].map(([role, values]) => [role, argmax(values)]));
  for (const edge of edges) chosen[edge.downstream] = argmax(given(edge, chosen[edge.upstream] as number));
  return chosen;
}

/** Peers share one prompt, so a candidate is every node, and both ends of every edge between two of them. */
export function bestForPeers(nodes: number[], selfEdges: number[], peers: number): number {
  return maxBy(
    [...nodes.keys()],
    (index) =>
      peers * Math.log(nodes[index] as number) + peers * (peers - 1) * Math.log(selfEdges[index] as number),
  );
}
