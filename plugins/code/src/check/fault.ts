/** What a parser objects to, at an index into the text. */
export interface Objection {
  readonly index: number;
  readonly problem: string;
}

/** An objection as the reply shows it. Lines and columns count from 1. */
export interface SyntaxFault {
  readonly line: number;
  readonly column: number;
  readonly problem: string;
  /** The code around it. */
  readonly source: string;
}

export const MAX_OBJECTIONS = 200;
