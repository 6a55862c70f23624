const MAX_SPELT_NUMBER = 3999;
const ROMAN = Object.entries({
  m: 1000,
  cm: 900,
  d: 500,
  cd: 400,
  c: 100,
  xc: 90,
  l: 50,
  xl: 40,
  x: 10,
  ix: 9,
  v: 5,
  iv: 4,
  i: 1,
});

/** A list item's number in one of Word's formats, such as `lowerRoman`. */
export function spellNumber(number: number, format = ''): string {
  if (format === 'none') return '';
  if (format === 'decimalZero') return String(number).padStart(2, '0');
  if (!/^(upper|lower)(Roman|Letter)$/.test(format) || !(number >= 1 && number <= MAX_SPELT_NUMBER))
    return String(number);
  const lower = format.endsWith('Roman')
    ? roman(number)
    : String.fromCharCode(97 + ((number - 1) % 26)).repeat(Math.ceil(number / 26));
  return format.startsWith('upper') ? lower.toUpperCase() : lower;
}

function roman(number: number): string {
  const found = ROMAN.find(([, value]) => value <= number);
  return found ? found[0] + roman(number - found[1]) : '';
}
