const DOMAINS = ['Physics', 'Chemistry', 'Biology'];

/** JSONL of made-up questions `q0`, `q1`, ... whose right option a scripted server can recognise. */
export function quiz(count) {
  return Array.from({ length: count }, (_, n) =>
    JSON.stringify({
      id: `q${n}`,
      question: `Which option is the sound one for riddle #${n}?`,
      choices: [`sound option ${n}`, `first decoy ${n}`, `second decoy ${n}`, `third decoy ${n}`],
      answer: 'A',
      subject: DOMAINS[n % 3],
    }),
  ).join('\n');
}

/** The number of the question that a request is about. */
export const numberOf = (request) => Number(request.text.match(/riddle #(\d+)/)[1]);

export const rightLetter = (request) => request.text.match(/([A-D])[).] sound option/)[1];

export const wrongLetter = (request) => request.text.match(/([A-D])[).] first decoy/)[1];

/** A script that is right on the questions whose number `isRight` accepts, and wrong on the rest. */
export const answering =
  (isRight = (_n, _request) => true) =>
  (request) => {
    // The probe that tells a dead server from a failing question.
    if (request.text === 'Say OK.') return 'OK';
    return `Weighed each one.\nAnswer: ${(isRight(numberOf(request), request) ? rightLetter : wrongLetter)(request)}`;
  };
