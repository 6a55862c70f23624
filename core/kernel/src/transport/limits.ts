export const MAX_REQUEST_BYTES = 64 * 1024 * 1024;
export const TOO_LARGE = 'The request is over the limit of 64 MB. Send the content in parts, appending each one.';

/** With the reply cap, this bounds what a client that has stopped reading can make us hold. */
export const MAX_OPEN_REQUESTS = 256;
