import { createInterface } from 'node:readline';

export const RESTART_NOTE = 'Restart your MCP client to apply it.';

/** Whether a person is there to answer. */
export function isInteractive(): boolean {
  return Boolean(process.stdin.isTTY && process.stderr.isTTY);
}

/** The person's answer, or `undefined` if they pressed Ctrl-C or Ctrl-D. */
export function ask(question: string): Promise<string | undefined> {
  const terminal = createInterface({ input: process.stdin, output: process.stderr });
  return new Promise((resolve) => {
    terminal.once('close', () => resolve(undefined));
    terminal.question(question, (answer) => {
      resolve(answer.trim());
      terminal.close();
    });
  });
}

export function warn(message: string): void {
  process.stderr.write(`deskhand: ${message}\n`);
}
