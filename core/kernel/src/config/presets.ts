import full from '../../../../config/presets/full.json';
import noShell from '../../../../config/presets/no-shell.json';
import readOnly from '../../../../config/presets/read-only.json';
import workspace from '../../../../config/presets/workspace.json';

export const PRESETS: Readonly<Record<string, Record<string, unknown>>> = {
  full,
  'read-only': readOnly,
  'no-shell': noShell,
  workspace,
};
