import { chromium } from 'playwright-core';
import { afterAll, expect, onTestFinished } from 'vitest';
import { startHost } from '../../scripts/ui/host-server.js';
import { needs } from '../support/programs.js';
import { scratch } from '../support/scratch.js';

let browser;
afterAll(async () => (await browser)?.close());

const QUIET = ['--disable-background-networking', '--disable-component-update', '--no-pings'];
// A frame in its own process can miss a click that comes just after it grew or scrolled. Its sandbox holds either way.
const FRAMES_IN_TAB_PROCESS = '--disable-site-isolation-trials';

/** A tab in Chromium. Any fault in a page fails the test, as does a request to anywhere but `address`. */
export async function openTab(context, address, { width = 760, height = 900, ...options } = {}) {
  const [executablePath] = needs(context, 'chromium');
  browser ??= chromium.launch({ executablePath, args: [...QUIET, FRAMES_IN_TAB_PROCESS] });
  const tab = await (await browser).newPage({ viewport: { width, height }, ...options });
  const faults = [];
  const isOwn = (url) => url.startsWith('file:') || new URL(url).origin === new URL(address).origin;
  tab.on('pageerror', (error) => faults.push(error.message));
  tab.on('request', (request) => isOwn(request.url()) || faults.push(`fetched ${request.url()}`));
  onTestFinished(async () => {
    await tab.close();
    expect(faults).toEqual([]);
  });
  return tab;
}

/** The page of `npm run ui`, with a server behind it. */
export async function openHost(context, { config, args, width } = {}) {
  needs(context, 'chromium');
  const space = scratch();
  if (config) space.configure(config);
  const host = await startHost({ ...space, args });
  onTestFinished(() => host.close());
  const tab = await openTab(context, host.url, { width });
  await tab.goto(host.url);
  const pageAt = (index) => tab.locator('section').nth(index).frameLocator('iframe');

  let calls = 0;
  /** Makes a call through the form, and returns the page that it shows. */
  async function call(tool, args = {}) {
    await tab.getByLabel('Tool').selectOption(tool);
    await tab.getByLabel('Arguments').fill(JSON.stringify(args));
    await tab.getByRole('button', { name: 'Call', exact: true }).click();
    return pageAt(calls++);
  }
  /** A call that the chat does not show. */
  const agent = (name, toolArgs) => host.server.request('tools/call', { name, arguments: toolArgs });
  return { ...space, tab, call, agent };
}

export const textIn = (locator) => expect.poll(() => locator.innerText());
export const button = (page, name) => page.getByRole('button', { name, exact: true });
export const overflows = (page) => page.locator('html').evaluate((html) => html.scrollWidth > html.clientWidth);

/** Set DESKHAND_SCREENSHOTS to a folder to get pictures of the pages. In them, `home` reads as `~`. */
export async function screenshot(target, name, home) {
  const folder = process.env.DESKHAND_SCREENSHOTS;
  const shorten = (codes, prefix) =>
    codes.forEach((code) => (code.textContent = code.textContent.replace(prefix, '~')));
  if (folder && home) await target.locator('code').evaluateAll(shorten, home);
  if (folder) await target.screenshot({ path: `${folder}/${name}.png`, fullPage: !!home });
}

/** Waits for a page's first line to say this, then opens it. */
export async function open(page, summary) {
  await page.locator('summary', { hasText: summary }).first().click();
}
