import type { SetupRecord } from '../core/setup.ts';
import { SetupError } from '../util/errors.ts';
import { oneLine } from '../util/text.ts';

// A run has one part for each of its models and topologies. With several, each part has a subfolder of its name.

export interface PartKey {
  setup: SetupRecord;
  /** What the user called the model. A blob may lack this and the name, which are then taken from the set-up. */
  modelName?: string;
  name?: string;
}

/** These would leave the run's folder, or take the place of something in it. */
const RESERVED = /^(\.|previous$)|\.(jsonl?|html)$|\p{Cc}/iu;

export function namePart({ name, setup }: PartKey): string {
  return name ?? setup.topology;
}

/** As in `single`, `big` or `big/single`: only what tells a part from the others. */
export function nameParts<T extends PartKey>(parts: T[]): (T & { name: string })[] {
  const models = [...new Set(parts.map(({ modelName = '' }) => modelName))];
  if (models.length === 1) return parts.map((part) => ({ ...part, name: part.setup.topology }));
  const folders = models.map((model) => model.replace(/[/\\]/g, '-'));
  const unfit = folders.findIndex(
    (folder, index) =>
      RESERVED.test(folder) ||
      folder.length > 100 ||
      folders.findIndex((other) => other.toLowerCase() === folder.toLowerCase()) !== index,
  );
  if (unfit >= 0) {
    throw new SetupError(
      `The results of ${oneLine(models[unfit] ?? '')} need a folder of their own, which that name cannot give. Name the model in models.`,
      'INVALID_OPTION',
    );
  }
  return parts.map((part) => {
    const folder = folders[models.indexOf(part.modelName ?? '')] as string;
    return { ...part, name: parts.length > models.length ? `${folder}/${part.setup.topology}` : folder };
  });
}
