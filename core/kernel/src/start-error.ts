/** Stops the start. Its message is all that the operator sees, so it names the cause and the cure. */
export class StartError extends Error {}
