import { ToolError } from '@deskhand/api';
import { cellName, MAX_COLUMNS, MAX_ROWS, type Area } from './area';
import { widthOf, type Rows } from './content';
import type { Value } from './values';

/** Rows to write, placed in a sheet. */
export class Block {
  readonly area: Area;

  constructor(
    readonly rows: Rows,
    top: number,
    left: number,
    /** The cells that it writes: those `given`, `all` by emptying the others, or only the `missing` ones, as blanks. */
    readonly writes: 'given' | 'all' | 'missing' = 'given',
  ) {
    this.area = { top, left, bottom: top + rows.length - 1, right: left + widthOf(rows) - 1 };
    if (this.area.bottom > MAX_ROWS || this.area.right > MAX_COLUMNS) {
      throw new ToolError(`The content would go beyond ${cellName(MAX_ROWS, MAX_COLUMNS)}, the last cell of a sheet.`);
    }
  }

  get clearsSheet(): boolean {
    return this.writes === 'all';
  }

  /** `null` empties the cell, and `undefined` leaves it alone. */
  at(row: number, column: number): Value | undefined {
    if (this.writes === 'missing') return undefined;
    return this.rows[row - this.area.top]?.[column - this.area.left] ?? (this.covers(row, column) ? null : undefined);
  }

  covers(row: number, column: number): boolean {
    const length = this.rows[row - this.area.top]?.length ?? 0;
    return this.clearsSheet || (column >= this.area.left && column < this.area.left + length);
  }

  /** The cells of `area` for which the rows have a value, even `null`. */
  *within(area: Area): Generator<{ row: number; column: number; value: Value }> {
    const { top, left, bottom } = this.area;
    for (let row = Math.max(top, area.top); row <= Math.min(bottom, area.bottom); row++) {
      const values = this.rows[row - top] ?? [];
      for (let column = Math.max(left, area.left); column <= Math.min(left + values.length - 1, area.right); column++) {
        yield { row, column, value: values[column - left] ?? null };
      }
    }
  }
}
