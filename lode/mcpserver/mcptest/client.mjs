// Runs the official client for mcptest.go: one JSON object a line, each way.
import { createInterface } from "node:readline";
import { Client, LOG_LEVEL_META_KEY, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";

const timeout = 600_000;
const say = (message) => console.log(JSON.stringify(message));
const calls = new Map();
let client, modern;

const methods = {
  async connect({ Command, Dir, Env, URL: url, Header, Protocol }) {
    modern = Protocol >= "2026-07-28";
    const variable = (pair) => [pair.slice(0, pair.indexOf("=")), pair.slice(pair.indexOf("=") + 1)];
    const transport = url
      ? new StreamableHTTPClientTransport(new URL(url), { requestInit: { headers: Header ?? {} } })
      : new StdioClientTransport({
          command: Command[0], args: Command.slice(1), cwd: Dir || undefined,
          env: Object.fromEntries((Env ?? []).map(variable)),
        });
    client = new Client({ name: "mcptest", version: "1" }, { versionNegotiation: { mode: modern ? { pin: Protocol } : "legacy" } });
    client.setNotificationHandler("notifications/message", ({ params }) => say({ log: params }));
    await client.connect(transport, { timeout });
    if (!modern && client.getServerCapabilities().logging) await client.setLoggingLevel("debug");
    return { protocol: client.getNegotiatedProtocolVersion(), pid: transport.pid };
  },
  list: () => client.listTools(),
  call(params, id) {
    calls.set(id, new AbortController());
    if (modern) params._meta = { [LOG_LEVEL_META_KEY]: "debug" };
    const onprogress = ({ message }) => say({ progress: message ?? "" });
    return client.callTool(params, { timeout, onprogress, signal: calls.get(id).signal }).finally(() => calls.delete(id));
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
