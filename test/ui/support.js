import { chromium } from 'playwright-core';
import { afterAll, expect, onTestFinished } from 'vitest';
import { startHost } from '../../scripts/ui/host-server.js';
import { needs } from '../support/programs.js';
import { scratch } from '../support/scratch.js';

let browser;
afterAll(async () => (await browser)?.close());

/** The page of `npm run ui` in Chromium, with a server behind it. Any fault in a page fails the test. */
export async function openHost(context, { config, width = 760 } = {}) {
  const [executablePath] = needs(context, 'chromium');
  const space = scratch();
  if (config) space.configure(config);
  const host = await startHost(space);
  onTestFinished(() => host.close());
  browser ??= chromium.launch({ executablePath });
  const tab = await (await browser).newPage({ viewport: { width, height: 900 } });
  const faults = [];
  tab.on('pageerror', (error) => faults.push(error.message));
  tab.on('request', (request) => request.url() === host.url || faults.push(`fetched ${request.url()}`));
  onTestFinished(async () => {
    await tab.close();
    expect(faults).toEqual([]);
  });
  await tab.goto(host.url);

  let calls = 0;
  /** Makes a call through the form, and returns the page that it shows. */
  async function call(tool, args = {}) {
    await tab.getByLabel('Tool').selectOption(tool);
    await tab.getByLabel('Arguments').fill(JSON.stringify(args));
    await tab.getByRole('button', { name: 'Call' }).click();
    return tab.locator('section').nth(calls++).frameLocator('iframe');
  }
  return { ...space, tab, call, server: host.server };
}

export const textIn = (locator) => expect.poll(() => locator.innerText());
export const button = (page, name) => page.getByRole('button', { name });

/** Waits for a page's first line to say this, then opens it. */
export async function open(page, summary) {
  await page.locator('summary', { hasText: summary }).first().click();
}
