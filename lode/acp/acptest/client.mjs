// Runs the official client for acptest.go. The agent is on descriptors 3 and 4,
// and the test on the standard streams: one JSON object a line, each way.
import { Socket } from "node:net";
import { createInterface } from "node:readline";
import { Readable, Writable } from "node:stream";
import { client, methods, ndJsonStream, RequestError } from "@agentclientprotocol/sdk";

/** @typedef {{id?: number, method?: string, params?: unknown, result?: unknown}} Message */

/** @param {Message & {error?: {code: number, message: string}}} message */
const say = (message) => console.log(JSON.stringify(message));

/** @type {((result: unknown) => void)[]} */
const waiting = [];

/**
 * Passes a request of the agent's to the test.
 * @template Result
 * @param {string} method
 * @param {unknown} params
 * @returns {Promise<Result>}
 */
function ask(method, params) {
  return new Promise((resolve) => {
    const id = waiting.push((result) => resolve(/** @type {Result} */ (result)));
    say({ id, method, params });
  });
}

const { session, elicitation } = methods.client;
const { agent } = client({ name: "acptest" })
  .onNotification(session.update, ({ params }) => say({ method: session.update, params }))
  .onRequest(session.requestPermission, ({ params }) => ask(session.requestPermission, params))
  .onRequest(elicitation.create, ({ params }) => ask(elicitation.create, params))
  .connect(ndJsonStream(
    /** @type {WritableStream<Uint8Array>} */ (Writable.toWeb(new Socket({ fd: 4, readable: false }))),
    /** @type {ReadableStream<Uint8Array>} */ (Readable.toWeb(new Socket({ fd: 3, writable: false }))),
  ));

for await (const line of createInterface({ input: process.stdin })) {
  /** @type {Message} */
  const { id, method, params, result } = JSON.parse(line);
  if (method === undefined) {
    waiting[(id ?? 0) - 1]?.(result);
  } else if (id === undefined) {
    await agent.notify(method, params);
  } else {
    agent.request(method, params).then(
      (result) => setImmediate(say, { id, result }), // after the updates that came before it
      (error) => setImmediate(say, { id, error: { code: error instanceof RequestError ? error.code : 0, message: error.message } }),
    );
  }
}
process.exit();
