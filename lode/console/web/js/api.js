// Calls the /v0 API.

import { parse } from "./format.js";
import { replaceToken, token } from "./token.js";

const sessions = new URL(document.querySelector("meta[name=lode-api]").content + "v0/sessions", location.href).href;

// request returns a successful response. A refusal is an error with a status.
export async function request(path, { method = "GET", body, headers, signal } = {}) {
  for (;;) {
    const bearer = token();
    const response = await fetch(sessions + path, {
      method,
      signal,
      body: body && JSON.stringify(body),
      headers: {
        ...headers,
        ...(body && { "Content-Type": "application/json" }),
        ...(bearer && { Authorization: `Bearer ${bearer}` }),
      },
    }).catch((cause) => {
      throw signal?.aborted ? cause : new Error("The server cannot be reached.", { cause });
    });
    if (response.ok) return response;
    const message = parse(await response.text())?.error ?? `The server answered ${response.status}.`;
    if (response.status !== 401) throw Object.assign(new Error(message), { status: response.status });
    await replaceToken(bearer);
  }
}

export const get = async (path, signal) => (await request(path, { signal })).json();

export const post = async (path, body = {}) => (await request(path, { method: "POST", body })).json();
