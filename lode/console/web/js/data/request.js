// Makes one request of the API, and gives up on a connection that has gone silent.

import { parse } from "./json.js";

export const apiURL = new URL(document.querySelector("meta[name=lode-api]")?.getAttribute("content") + "v0/", location.href);

/** How many milliseconds of silence end a request: one that the server answers at once, and one that has it work on files. */
export const timeouts = { quick: 8_000, slow: 30_000 };

const slowestUpload = 20; // bytes a millisecond; a browser does not tell how far an upload has come

/** A RequestError has no code unless the API itself answered. */
export class RequestError extends Error {
  /** @param {string} message */
  constructor(message, status = 0, code = "") {
    super(message);
    this.status = status;
    this.code = code;
  }

  /** Whether the request was turned down, and so had no effect. After any other error it may have had one, and is worth repeating. */
  get refused() {
    if (this.code === "busy" || this.status === 408 || this.status === 429) return false;
    return (this.status >= 400 && this.status < 500) || this.code === "checkout";
  }
}

export const silence = () => new RequestError("The server does not answer.");

/** @type {(thrown: unknown) => RequestError} */
export const asRequestError = (thrown) => (thrown instanceof RequestError ? thrown : new RequestError(String(thrown)));

/** @typedef {{token?: string, method?: string, body?: object, signal?: AbortSignal, timeout?: number}} Options */

/**
 * @param {string} path below /v0/
 * @param {Options} options
 * @returns {Promise<Blob>} the whole body of a successful response
 */
export async function request(path, { token, method, body, signal, timeout = timeouts.quick }) {
  const sent = body && JSON.stringify(body);
  const silent = new AbortController();
  let timer = setTimeout(() => silent.abort(), timeout + (sent?.length ?? 0) / slowestUpload);
  const heard = () => {
    clearTimeout(timer);
    timer = setTimeout(() => silent.abort(), timeout);
  };
  let response, received;
  try {
    response = await fetch(new URL(path, apiURL), {
      method,
      body: sent,
      headers: { ...(sent && { "Content-Type": "application/json" }), ...(token && { Authorization: `Bearer ${token}` }) },
      cache: "no-store", // or tabs that ask for the same thing wait for each other
      signal: AbortSignal.any(signal ? [signal, silent.signal] : [silent.signal]),
    });
    received = await read(response, heard);
  } catch {
    throw silent.signal.aborted ? silence() : new RequestError("The server cannot be reached.");
  } finally {
    clearTimeout(timer);
  }
  if (response.ok) return received;
  const refusal = parse(await received.text());
  const reason = typeof refusal?.error === "string" ? refusal.error.replace(/^(conflict|invalid request): /, "") : `The server answered ${response.status}.`;
  throw new RequestError(reason, response.status, refusal?.code);
}

/** @type {(response: Response, heard: () => void) => Promise<Blob>} */
async function read(response, heard) {
  const chunks = [];
  for (const reader = response.body?.getReader(); reader; ) {
    heard();
    const { value } = await reader.read();
    if (!value) break;
    chunks.push(value);
  }
  return new Blob(chunks);
}

/**
 * @param {Blob} body
 * @returns {Promise<any>} whose shape the route decides
 */
export async function decode(body) {
  const value = parse(await body.text());
  if (value === undefined) throw new RequestError("Something other than the server answered.");
  return value;
}
