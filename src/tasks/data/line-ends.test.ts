import { createHash } from 'node:crypto';
import { expect, test } from 'vitest';
import { select } from '../../engine/questions.ts';
import { parseQuestions } from './read.ts';

const idOf = (text) => `gpqa_${createHash('md5').update(text).digest('hex').slice(0, 10)}`;
const WRITTEN = 'One.\r\nTwo.\nThree?';

test.each([
  [
    'q.csv',
    `note,question,A,B,C,D,answer\r\n"a\nb",First?,w,x,y,z,A\n"c\nd\r\ne","${WRITTEN}\r\n",w,x,y,z,A\r\n`,
  ],
  ['q.jsonl', JSON.stringify({ question: ` ${WRITTEN}`, choices: [...'wxyz'], answer: 'A' })],
])(
  "in %s, a question that holds CRLF keeps our id, and answers to the reference's too",
  async (name, text) => {
    const file = await parseQuestions(Buffer.from(text), name, {
      name: 'gpqa',
      kind: 'gpqa',
      shuffle: 'none',
    });
    expect(select(file, { only: [idOf(WRITTEN)] })).toMatchObject([{ id: idOf('One.\nTwo.\nThree?') }]);
  },
);
