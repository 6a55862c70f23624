import { readdirSync, readFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { CREDITS, standardLicence } from './missing-licences.js';
import { readJson, root } from './workspace.js';

function packageFolders(files) {
  return [...new Set(files.flatMap((file) => /^.*node_modules\/(@[^/]+\/)?[^/]+/.exec(file)?.[0] ?? []))];
}

/** The libraries whose code is in each built file. */
export function librariesByChunk({ outputs }) {
  const entries = Object.entries(outputs)
    .filter(([file]) => !file.endsWith('.map'))
    .map(([file, { inputs }]) => {
      const used = Object.keys(inputs).filter((input) => inputs[input].bytesInOutput > 0);
      return [basename(file), packageFolders(used).map((folder) => folder.split('node_modules/').at(-1))];
    });
  return Object.fromEntries(entries);
}

/** The licences of the packages that these files, bundled or copied, come from. */
export function licenceNotices(files) {
  const notices = packageFolders(files).map((folder) => {
    const { name, version, license, author } = readJson(root, folder, 'package.json');
    const texts = readdirSync(join(root, folder))
      .filter((file) => /^(licen[cs]e|notice|copying)/i.test(file))
      .map((file) => readFileSync(join(root, folder, file), 'utf8').trim());
    if (texts.length === 0) texts.push(standardLicence({ name, license, author }));
    if (CREDITS[name]) texts.push(CREDITS[name]);
    return [`${name} ${version} (${license ?? 'see below'})`, ...texts].join('\n\n');
  });
  return `${[...new Set(notices)].sort((a, b) => a.localeCompare(b)).join(`\n\n${'='.repeat(80)}\n\n`)}\n`;
}
