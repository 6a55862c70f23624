// What a claim notes after its first line. Each record is written before the work that it describes.

/** The three temporary names of a save that keeps the file's identity. */
export interface SwapNames {
  /** The flushed new content. */
  readonly standIn: string;
  /** A second name of the stand-in, which is renamed onto the file. */
  readonly front: string;
  /** The file itself, while it is being rewritten. */
  readonly aside: string;
}

/** Where a piece of old content is kept. */
export interface Stored {
  readonly file: string;
  readonly offset: number;
  readonly length: number;
}

export interface Save {
  readonly kind: 'save';
  readonly path: string;
  /** Of the new content. */
  readonly fingerprint: string;
  readonly oldSize: number;
  readonly newSize: number;
  readonly swap?: SwapNames | undefined;
  /** Only a change of several steps needs it. */
  readonly previous?: Stored | undefined;
}

export interface Rename {
  readonly kind: 'rename';
  readonly from: string;
  readonly to: string;
  readonly ino: number;
  /** Set when taking the rename back would destroy the entry, which must therefore be unchanged. */
  readonly outline?: string | undefined;
  /** A temporary name of what was at `to`. */
  readonly replaced?: string | undefined;
}

/** One alteration of the user's files, with what it takes to reverse it. */
export type Intent =
  | Save
  | Rename
  | { readonly kind: 'mkdir'; readonly path: string }
  | { readonly kind: 'chmod'; readonly path: string; readonly from: number; readonly to: number }
  /** An append or a cut, which is always a whole change. */
  | { readonly kind: 'resize'; readonly path: string; readonly oldSize: number };

export interface Announcement {
  readonly id: string;
  readonly tool: string;
  /** The first of `count` paths. */
  readonly path: string;
  readonly count: number;
}

export type ClaimRecord =
  /** A temporary file or folder. */
  | { readonly temporary: string }
  /** The record of a write in place. */
  | { readonly patch: string }
  | { readonly announced: Announcement }
  | { readonly intent: Intent }
  /**
   * `retracted`: the last intent failed and left no trace. `reversing`: the intents that follow are parts of a rollback.
   * `reversed`: the last intent of the change itself has been taken back.
   */
  | { readonly stage: 'retracted' | 'reversing' | 'reversed' | 'made' };
