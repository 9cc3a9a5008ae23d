import { isMainThread } from 'node:worker_threads';

if (isMainThread) process.on('exit', () => console.error(`peak kB ${process.resourceUsage().maxRSS}`));
