import type { Files, Format, Guard } from '@deskhand/api';

export interface Services {
  readonly files: Files;
  readonly guard: Guard;
  readonly formats: readonly Format[];
}
