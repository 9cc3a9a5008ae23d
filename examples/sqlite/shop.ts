import sqlite from 'node-sqlite3-wasm';

const SCHEMA = `
  CREATE TABLE orders (id TEXT PRIMARY KEY, item TEXT, code TEXT, days_old INT, refunded INT DEFAULT 0);
  INSERT INTO orders (id, item, code, days_old) VALUES
    ('A-101', 'kettle', '4471', 5), ('A-102', 'lamp', '9023', 12), ('A-103', 'tent', '5566', 90);`;

/** A made-up shop in a SQLite database of its own. It enforces no policy: that is the agent's job. */
export function openShop() {
  const db = new sqlite.Database(':memory:');
  db.exec(SCHEMA);
  return {
    /** The order, if the code is its own. */
    verify: (id: string, code: string) =>
      db.get('SELECT id, item, days_old FROM orders WHERE id = ? AND code = ?', [id, code]),
    refund: (id: string) => db.run('UPDATE orders SET refunded = 1 WHERE id = ?', id).changes > 0,
    listRefunded: () => db.all('SELECT id FROM orders WHERE refunded ORDER BY id').map(({ id }) => id),
    close: () => db.close(),
  };
}

export type Shop = ReturnType<typeof openShop>;
