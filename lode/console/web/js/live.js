// What is known of calls ahead of the log.

import { callView } from "./call.js";

/**
 * @typedef {{id: string, name: string, arguments: string}} Call
 * @typedef {{stage: "started" | "output" | "ended", call: Call, task?: string, output?: string, result?: object}} Progress
 * @typedef {ReturnType<typeof callView>} CallView
 */

const keptOutput = 4096; // characters, which is ample for the last lines

export class LiveCalls {
  /** @type {Map<string, {call: Call, task?: string, output: string, result?: object, own?: CallView}>} */
  calls = new Map();

  /** @param {HTMLElement} root takes the calls that no entry shows yet @param {import("./images.js").Images} images */
  constructor(root, images) {
    this.root = root;
    this.images = images;
  }

  /** @param {Progress} progress */
  take({ stage, call, task, output = "", result }) {
    const key = JSON.stringify([task, call.id]);
    const live = this.calls.get(key) ?? { call, task, output: "" };
    live.output = stage === "started" ? "" : (live.output + output).slice(-keptOutput);
    live.result = result;
    this.calls.set(key, live);
  }

  clear() {
    this.calls.clear();
    this.root.replaceChildren();
  }

  /**
   * paint shows a reply's calls in their places. Any other, such as a
   * sub-agent's, is shown until it ends, when it gets an entry of its own.
   * @param {Map<string, CallView>} [asked] the latest reply's calls, by id
   */
  paint(asked) {
    for (const [key, live] of this.calls) {
      const view = !live.task && asked?.get(live.call.id);
      if (live.result) {
        if (view) view.settle(live.result);
        live.own?.element.remove();
        this.calls.delete(key);
      } else if (view) {
        view.preview(live.output);
      } else {
        if (!live.own) this.root.append((live.own = callView(live.call, this.images)).element);
        live.own.preview(live.output);
      }
    }
  }
}
