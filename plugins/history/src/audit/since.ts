import { ToolError } from '@deskhand/api';

const UNIT_MS = { s: 1000, m: 60_000, h: 3_600_000, d: 86_400_000 };

/** An ISO date or time, or an age such as `2h`, as the ISO time that records use. */
export function parseSince(text: string): string {
  const age = /^(\d{1,5})([smhd])$/.exec(text);
  const isIso = /^\d{4}-\d\d-\d\d/.test(text);
  const time = age ? Date.now() - Number(age[1]) * UNIT_MS[age[2] as 's'] : isIso ? Date.parse(text) : NaN;
  if (!Number.isNaN(time)) return new Date(time).toISOString();
  throw new ToolError(`"since" takes an ISO time, such as 2026-01-31T09:00:00Z, or an age, such as 2h; not "${text}".`);
}
