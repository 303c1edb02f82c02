// Runs the official client for mcptest.go: one JSON object a line, each way.
import { createInterface } from "node:readline";
import { Client, LOG_LEVEL_META_KEY, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";

const timeout = 600_000;
const say = (/** @type {object} */ message) => console.log(JSON.stringify(message));
/** @type {Map<number, AbortController>} */
const calls = new Map();
let client = /** @type {Client | undefined} */ (undefined);
let modern = false;

/** @type {Record<string, (params: any, id: number) => Promise<unknown>>} */
const methods = {
  /** @param {{Command: string[], Dir: string, Env?: string[], URL: string, Header?: Record<string, string>, Protocol: string}} server */
  async connect({ Command, Dir, Env, URL: url, Header, Protocol }) {
    modern = Protocol >= "2026-07-28";
    const variable = (/** @type {string} */ pair) => [pair.slice(0, pair.indexOf("=")), pair.slice(pair.indexOf("=") + 1)];
    const transport = url
      ? new StreamableHTTPClientTransport(new URL(url), { requestInit: { headers: Header ?? {} } })
      : new StdioClientTransport({
          command: Command[0], args: Command.slice(1), cwd: Dir || undefined,
          env: Object.fromEntries((Env ?? []).map(variable)),
        });
    client = new Client({ name: "mcptest", version: "1" }, { versionNegotiation: { mode: modern ? { pin: Protocol } : "legacy" } });
    client.setNotificationHandler("notifications/message", ({ params }) => say({ log: params }));
    await client.connect(transport, { timeout });
    if (!modern && client.getServerCapabilities()?.logging) await client.setLoggingLevel("debug");
    return { protocol: client.getNegotiatedProtocolVersion(), pid: transport instanceof StdioClientTransport ? transport.pid : undefined };
  },
  list: async () => client?.listTools(),
  async call(params, id) {
    const call = new AbortController();
    calls.set(id, call);
    if (modern) params._meta = { [LOG_LEVEL_META_KEY]: "debug" };
    const onprogress = (/** @type {{message?: string}} */ { message }) => say({ progress: message ?? "" });
    return client?.callTool(params, { timeout, onprogress, signal: call.signal }).finally(() => calls.delete(id));
  },
  cancel: async (id) => calls.get(id)?.abort(),
};

for await (const line of createInterface({ input: process.stdin })) {
  const { id, method, params } = JSON.parse(line);
  methods[method](params, id).then(
    (result) => say({ id, result }),
    (error) => say({ id, error: String(error) }),
  );
}
await client?.close();
process.exit();
