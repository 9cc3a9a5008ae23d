import { existsSync, readdirSync, readFileSync, rmSync, statSync, utimes } from 'node:fs';
import { hostname } from 'node:os';
import { join } from 'node:path';
import { SetupError } from '../../util/errors.ts';
import { writeAtomically } from '../../util/files.ts';
import { hashJson } from '../../util/hash.ts';

// Lock libraries wait out a timer after a kill. A claim that names its process is known to be stale at once.

const HOST = hashJson(hostname()).slice(0, 8);
const OWN_CLAIM = `.lock-${HOST}-${process.pid}`;
const CLAIM = /^\.lock-(\w+)-(\d+)$/;
const HEARTBEAT_MS = 5_000;
const SILENCE_MS = 30_000;

function isRunning(pid: number): boolean {
  try {
    return process.kill(pid, 0);
  } catch (error) {
    return (error as NodeJS.ErrnoException).code === 'EPERM';
  }
}

/** Tells a process from a later one with the same id. Empty where the system does not say. */
function startStamp(pid: number): string {
  try {
    const fields = readFileSync(`/proc/${pid}/stat`, 'utf8').split(') ').at(-1)?.split(' ') ?? [];
    // In a container with no init, a killed process lingers as a zombie.
    if (fields[0] === 'Z') return 'zombie';
    return `${readFileSync('/proc/sys/kernel/random/boot_id', 'utf8').trim()} ${fields[19]}`;
  } catch {
    return '';
  }
}

/** Where a claim's process cannot be identified, as on another machine, its heartbeat speaks for it. */
function isLive(path: string, host: string | undefined, pid: number): boolean {
  const touched = statSync(path, { throwIfNoEntry: false })?.mtimeMs;
  if (touched === undefined || (host === HOST && !isRunning(pid))) return false;
  const [claimed, actual] = host === HOST ? [readFileSync(path, 'utf8'), startStamp(pid)] : [];
  return claimed && actual ? claimed === actual : Date.now() - touched < SILENCE_MS;
}

/** Ignores a claim that is older than this process, since in a container each run may get the same process id. */
export function isLockedByUs(folder: string): boolean {
  const claim = join(folder, OWN_CLAIM);
  return existsSync(claim) && statSync(claim).mtimeMs > Date.now() - process.uptime() * 1000;
}

/** Any thread of the process that holds the lock may release it. */
export function unlockFolder(folder: string): void {
  rmSync(join(folder, OWN_CLAIM), { force: true });
}

/** Throws if another process holds the folder. Returns the claims of those that are gone. */
export function checkUnlocked(folder: string): string[] {
  return readdirSync(folder).flatMap((name) => {
    const claim = CLAIM.exec(name);
    if (!claim || name === OWN_CLAIM) return [];
    if (!isLive(join(folder, name), claim[1], Number(claim[2]))) return join(folder, name);
    throw new SetupError(
      `Another run (process ${claim[2]}) is using ${folder}. Wait for it, or choose another folder. If it is gone, delete ${name} there.`,
      'FOLDER_LOCKED',
    );
  });
}

/** Claims first and looks second, so that of two processes which race, at most one goes on. */
export function lockFolder(folder: string): void {
  const own = join(folder, OWN_CLAIM);
  writeAtomically(own, startStamp(process.pid));
  try {
    for (const stale of checkUnlocked(folder)) rmSync(stale, { force: true });
  } catch (error) {
    unlockFolder(folder);
    throw error;
  }
  // It stops when the claim is gone, whichever thread removed that.
  const heartbeat = setInterval(
    () =>
      utimes(own, new Date(), new Date(), (error) => error?.code === 'ENOENT' && clearInterval(heartbeat)),
    HEARTBEAT_MS,
  ).unref();
}
