import { describe, expect, test } from 'vitest';
import { plantedModel, small } from '../support/planted.ts';

const bodiesOf = (...servers) =>
  servers.flatMap(({ requests }) => requests.map(({ body }) => JSON.stringify(body)));

describe('paid work', () => {
  const noisy = plantedModel({ noisy: true });

  test.each(['mipro', 'gepa', 'mapro', 'maspo'])(
    '%s, killed and resumed at another concurrency, decides the same and pays once',
    async (method) => {
      const flags = `--method ${method} --topology sequential_r2 --allow-any-cell --budget 120`;
      const whole = await small(noisy);
      await whole.optimize(flags);

      let first;
      const shop = await small((request) =>
        request.index === 90 ? void first.child.kill('SIGKILL') : noisy(request),
      );
      first = shop.startOptimize(`${flags} --concurrency 1`);
      expect((await first.done).code).toBe(null);
      expect((await shop.optimize(`${flags} --concurrency 7`)).stderr).toContain('Resuming the search');

      expect(shop.read('result.json')).toEqual(whole.read('result.json'));
      const lost = JSON.stringify(shop.task.requests[90].body);
      expect(bodiesOf(shop.task, shop.reflector).sort()).toEqual(
        [...bodiesOf(whole.task, whole.reflector), lost].sort(),
      );
    },
  );
});
