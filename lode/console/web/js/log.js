// The live log. It keeps every entry, but only the latest are in the page.

import { coalesce } from "./coalesce.js";
import { el, fill, setText } from "./dom.js";
import { entryView } from "./entry.js";
import { count } from "./format.js";
import { LiveCalls } from "./live.js";
import { prose } from "./text.js";

const pageSize = 200;

export class Log {
  items = []; // {entry, results, view}; a reply's results are part of its item
  first = 0; // the items from first up to end are in the page
  end = 0;
  reply = null; // the item that the next results belong to
  draft = null;
  following = true;

  constructor(root, fork, images) {
    this.root = root;
    this.fork = fork;
    this.images = images;
    this.live = new LiveCalls(root.querySelector(".live"), images);
    this.list = root.querySelector(".entries");
    this.earlier = root.querySelector(".earlier");
    this.latest = root.querySelector(".latest");
    this.earlier.addEventListener("click", () => this.showEarlier());
    this.latest.addEventListener("click", () => {
      this.setFollowing(true);
      this.keepUp();
      root.focus();
    });
    this.watchScrolling();
  }

  add(entry) {
    if (entry.type === "tool_results" && this.reply) {
      this.reply.results = entry;
      this.reply.view?.settle(entry);
    } else {
      this.items.push({ entry });
      if (entry.type === "assistant") this.reply = this.items.at(-1);
    }
    if (entry.type === "tool_results") this.live.clear();
    this.clearDraft();
  }

  /** @param {import("./live.js").Progress} progress */
  preview(progress) {
    this.live.take(progress);
    this.paint();
  }

  // clearPreviews is for when the stream breaks, since it sends them again when it resumes.
  clearPreviews() {
    this.live.clear();
    this.clearDraft();
  }

  // callsOf returns the calls that the latest entry has results for.
  callsOf(entry) {
    return entry.calls ?? this.reply?.entry.calls ?? [];
  }

  write({ text = "", reasoning = "", retry }) {
    if (retry || !this.draft) this.draft = { text: "", reasoning: "" };
    this.draft.text += text;
    this.draft.reasoning += reasoning;
    this.draft.retry = retry;
    this.paint();
  }

  clearDraft() {
    this.draft = null;
    this.paint();
  }

  paint = coalesce(40, () => {
    if (this.following) this.dropBefore(this.items.length - pageSize);
    for (; this.end < this.items.length; this.end++) this.list.append(this.render(this.items[this.end]));
    this.live.paint(this.reply?.results ? undefined : this.reply?.view?.calls);
    this.earlier.hidden = this.first === 0;
    setText(this.earlier, `Show earlier entries (${count(this.items[this.first]?.entry.index ?? 0)})`);
    const { text, reasoning, retry } = this.draft ?? {};
    fill(
      this.root.querySelector(".draft"),
      retry && el("p", { class: "note" }, `Trying again in ${Math.ceil(retry.waitMs / 1000)} s: ${retry.cause}`),
      reasoning && !text && el("p", { class: "reasoning" }, reasoning.slice(-600)),
      text && prose(text),
    );
    this.keepUp();
  });

  render(item) {
    item.view = entryView(item.entry, this.fork, this.images);
    if (item.results) item.view.settle(item.results);
    return item.view.element;
  }

  dropBefore(index) {
    for (; this.first < index; this.first++) {
      this.items[this.first].view?.element.remove();
      this.items[this.first].view = null;
    }
    this.end = Math.max(this.end, this.first);
  }

  showEarlier() {
    this.setFollowing(false);
    const anchor = this.list.firstElementChild;
    const top = anchor.getBoundingClientRect().top;
    const from = Math.max(0, this.first - pageSize);
    this.list.prepend(...this.items.slice(from, this.first).map((item) => this.render(item)));
    this.first = from;
    this.root.scrollTop += anchor.getBoundingClientRect().top - top;
    this.root.focus({ preventScroll: true });
    this.paint();
  }

  // The log follows the run until the reader scrolls up or opens a call, and
  // again once they are at its end.
  watchScrolling() {
    const { root } = this;
    const atEnd = () => root.scrollHeight - root.scrollTop - root.clientHeight < 24;
    root.addEventListener("scroll", () => {
      if (atEnd() || root.scrollTop < this.top) this.setFollowing(atEnd());
      this.top = root.scrollTop;
    });
    root.addEventListener("toggle", () => this.setFollowing(atEnd()), { capture: true });
    new ResizeObserver(() => this.keepUp()).observe(root);
  }

  setFollowing(following) {
    this.following = following;
    this.latest.hidden = following;
  }

  keepUp() {
    if (!this.following) return;
    this.root.scrollTop = this.root.scrollHeight;
    this.top = this.root.scrollTop;
  }
}
