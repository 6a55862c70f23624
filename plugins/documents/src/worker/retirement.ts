/** Set by a job that leaves a library unusable. The thread then ends with that job, and the next gets a new one. */
export const retirement = { isDue: false };
