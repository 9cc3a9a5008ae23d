export const TEAM_SIZES = [2, 4, 8, 10] as const;

export function seats(size: number): number[] {
  return Array.from({ length: size }, (_, seat) => seat);
}
