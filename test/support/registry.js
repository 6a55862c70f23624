import { execFileSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { join } from 'node:path';
import { scratch } from './scratch.js';
import { startWebServer } from './web.js';

/** An npm registry on loopback. `env` points npm at it, and `publish` takes a manifest and files by name. */
export async function startRegistry() {
  const space = scratch();
  const packages = new Map();
  const tarballs = new Map();
  const { url: address, requests } = await startWebServer(({ url }, response) => {
    const packument = packages.get(decodeURIComponent(url.slice(1)));
    const body = packument ? JSON.stringify(packument) : tarballs.get(url);
    response.writeHead(body ? 200 : 404, { 'cache-control': 'no-store' }).end(body ?? '{}');
  });

  let count = 0;
  const publish = (manifest, files = {}) => {
    const { name, version, scripts } = manifest;
    const folder = String(count++);
    for (const [file, content] of Object.entries({ ...files, 'package.json': JSON.stringify(manifest) })) {
      space.write(join(folder, 'package', file), content);
    }
    const tarball = execFileSync('tar', ['-czf', '-', 'package'], { cwd: space.path(folder), maxBuffer: 1e8 });
    const url = `/${name}/-/${name.replace(/.*\//, '')}-${version}.tgz`;
    tarballs.set(url, tarball);
    const dist = {
      tarball: address + url,
      integrity: `sha512-${createHash('sha512').update(tarball).digest('base64')}`,
    };
    const own = { ...manifest, dist, hasInstallScript: Boolean(scripts?.postinstall) };
    const versions = { ...packages.get(name)?.versions, [version]: own };
    packages.set(name, { name, 'dist-tags': { latest: version }, versions });
  };
  return { publish, requests, env: { npm_config_registry: address, npm_config_update_notifier: 'false' } };
}
