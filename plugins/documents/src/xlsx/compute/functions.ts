const names = (list: string) => list.split(/\s+/);

/** Which arguments of a function may be ranges. Anywhere else, Excel and the engine treat a range differently. */
const RANGE_ARGUMENTS: readonly (readonly [string, (index: number) => boolean])[] = [
  [
    `SUM SUMSQ SUMPRODUCT PRODUCT AVERAGE MEDIAN MIN MAX COUNT COUNTA COUNTBLANK AND OR STDEV STDEV.S STDEV.P STDEVP
    VAR VAR.S VAR.P VARP CONCAT`,
    () => true,
  ],
  ['SUBTOTAL NPV VLOOKUP HLOOKUP MATCH', (index) => index > 0],
  ['INDEX LARGE SMALL IRR', (index) => index === 0],
  ['RANK RANK.EQ', (index) => index === 1],
  ['XLOOKUP', (index) => index === 1 || index === 2],
  ['SUMIF AVERAGEIF COUNTIF COUNTIFS', (index) => index % 2 === 0],
  ['SUMIFS AVERAGEIFS MAXIFS MINIFS', (index) => index === 0 || index % 2 === 1],
  ['TEXTJOIN NETWORKDAYS WORKDAY', (index) => index >= 2],
];

export const DATE_FUNCTIONS = new Set(names('DATE YEAR MONTH DAY WEEKDAY EDATE EOMONTH DAYS NETWORKDAYS WORKDAY TEXT'));

const OTHERS = `IF IFS IFERROR IFNA SWITCH CHOOSE NOT TRUE FALSE NA ISBLANK ISNUMBER ISTEXT ISERROR ISNA ABS SIGN INT MOD
  ROUND ROUNDUP ROUNDDOWN TRUNC SQRT POWER EXP LN LOG LOG10 PI SIN COS TAN PMT IPMT PPMT PV FV NPER RATE SLN
  LEN LEFT RIGHT MID UPPER LOWER TRIM CONCATENATE SUBSTITUTE FIND REPT EXACT TIME`;

/**
 * The functions that we let the engine compute. It has more, but a wrong number is worse than none, so this holds
 * only common ones that depend on nothing but their arguments.
 */
export const FUNCTIONS = new Map<string, (index: number) => boolean>([
  ...[...names(OTHERS), ...DATE_FUNCTIONS].map((name) => [name, () => false] as const),
  ...RANGE_ARGUMENTS.flatMap(([list, takesRange]) => names(list).map((name) => [name, takesRange] as const)),
]);
