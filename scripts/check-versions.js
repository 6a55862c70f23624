// Fails if a package has changed since its release and kept its version. With --record, marks this checkout as released.
import { root } from './lib/workspace.js';
import { recordRelease, versionFaults } from './release/versions.js';

const faults = versionFaults(root);
for (const fault of faults) console.error(fault);
if (faults.length > 0) process.exitCode = 1;
else if (process.argv.includes('--record')) recordRelease(root);
