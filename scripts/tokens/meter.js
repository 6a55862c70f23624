import { setTimeout as sleep } from 'node:timers/promises';

/** Stands for the scratch folder in what is counted, since replies repeat it and its name is random. */
const USUAL_FOLDER = '/home/dev/project';

/** Makes calls, and counts what a model would write and read for them. */
export class Meter {
  calls = 0;
  sent = 0;
  received = 0;

  constructor(client, folder, countTokens) {
    this.client = client;
    this.count = (text) => countTokens(text.replaceAll(folder, USUAL_FOLDER));
  }

  async call(name, args) {
    const text = await this.#send(name, args);
    this.#charge(name, args, text);
    return text;
  }

  /** Repeats a call until its reply shows `end`. Only the last one counts, so a slow machine costs nobody tokens. */
  async callUntil(end, name, args) {
    for (let tries = 0; tries < 300; tries++, await sleep(200)) {
      const text = await this.#send(name, args);
      if (end.test(text)) return (this.#charge(name, args, text), text);
    }
    throw new Error(`${name} never gave ${end}`);
  }

  async #send(name, args) {
    const { content, isError } = await this.client.request('tools/call', { name, arguments: args });
    const text = content.map((block) => block.text).join('\n');
    if (isError) throw new Error(`${name} failed: ${text.slice(0, 500)}`);
    return text;
  }

  #charge(name, args, reply) {
    this.calls++;
    this.sent += this.count(`${name} ${JSON.stringify(args)}`);
    this.received += this.count(reply);
  }
}
