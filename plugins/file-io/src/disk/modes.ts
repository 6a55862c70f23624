/** The part of a mode that `chmod` sets. */
export const MODE_BITS = 0o7777;

export const SET_ID_BITS = 0o6000;
