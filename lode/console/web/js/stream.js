// Follows a session's server-sent events. It uses fetch because EventSource
// cannot send a header, and a token must not go in a URL.

import { request } from "./api.js";

// follow calls on.open, on.entry, on.delta, on.progress and on.rest. When the
// stream breaks it calls on.lost and resumes after the last entry. It ends
// with the signal, or throws once the server refuses for good.
export async function follow(id, on, signal) {
  const headers = {};
  for (let failures = 0; !signal.aborted; failures++) {
    try {
      const response = await request(`/${id}/events`, { headers, signal });
      on.open();
      for await (const event of events(response.body)) {
        if (event.event === "failure") break;
        failures = 0;
        on[event.event]?.(JSON.parse(event.data));
        if (event.id) headers["Last-Event-ID"] = event.id;
      }
    } catch (error) {
      if (signal.aborted) return;
      if ([400, 403, 404].includes(error.status)) throw error;
    }
    on.lost();
    await new Promise((resolve) => setTimeout(resolve, Math.min(250 * 2 ** failures, 8000)));
  }
}

// events yields each event's fields. The API puts an event's data on one line.
async function* events(body) {
  const reader = body.pipeThrough(new TextDecoderStream()).getReader();
  let unfinished = "";
  let event = {};
  try {
    for (let chunk; !(chunk = await reader.read()).done; ) {
      const lines = chunk.value.split("\n");
      lines[0] = unfinished + lines[0];
      unfinished = lines.pop();
      for (const line of lines) {
        const colon = line.indexOf(": ");
        if (colon > 0) event[line.slice(0, colon)] = line.slice(colon + 2);
        if (line !== "") continue;
        if (event.data) yield event;
        event = {};
      }
    }
  } finally {
    await reader.cancel();
  }
}
