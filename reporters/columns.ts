/** Rows as aligned lines under their keys. The first column is flush left, and the figures flush right. */
export function alignColumns(rows: Record<string, string>[]): string[] {
  const headings = [...new Set(rows.flatMap(Object.keys))];
  const cells = [headings, ...rows.map((row) => headings.map((heading) => row[heading] ?? ''))];
  const widths = headings.map((_, column) => Math.max(...cells.map((line) => line[column]?.length ?? 0)));
  return cells.map((line) =>
    line.map((cell, column) => cell[column === 0 ? 'padEnd' : 'padStart'](widths[column] ?? 0)).join('  '),
  );
}

export function formatField(label: string, value: string): string {
  return `${label.padEnd(14)} ${value}`;
}
