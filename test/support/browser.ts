import { existsSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { chromium } from 'playwright-core';
import { onTestFinished } from 'vitest';

function chromiumPath() {
  const onPath = (process.env.PATH ?? '').split(delimiter).map((folder) => join(folder, 'chromium'));
  const path = process.env.CHROMIUM_PATH || onPath.find(existsSync);
  if (!path) throw new Error('No chromium on PATH. Install it, or set CHROMIUM_PATH.');
  return path;
}

/** A page in a headless Chromium that closes with the test. `options` are those of Playwright's `newPage`. */
export async function openPage(options = {}) {
  const browser = await chromium.launch({ executablePath: chromiumPath() });
  onTestFinished(() => browser.close());
  const page = await browser.newPage({ viewport: { width: 1400, height: 900 }, ...options });
  page.setDefaultTimeout(20_000);
  return page;
}
