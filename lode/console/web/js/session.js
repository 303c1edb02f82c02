// A session's page: keeps its parts up to date, and sends the reader's orders.

import { get, post, request } from "./api.js";
import { budgetFields, readBudget, writeBudget } from "./budget.js";
import { coalesce } from "./coalesce.js";
import { facts } from "./details.js";
import { diffView } from "./diff.js";
import { Dock } from "./dock.js";
import { el, fill, setText, template } from "./dom.js";
import { clip, firstLine, repository, stateNames, stateOf } from "./format.js";
import { grantsView } from "./grants.js";
import { graphFigure } from "./graph.js";
import { Images } from "./images.js";
import { Log } from "./log.js";
import { graphsOf } from "./lun.js";
import { action, announce } from "./notice.js";
import { refreshSessions } from "./sessions.js";
import { follow } from "./stream.js";

export const sessionPage = (id, signal) => new Session(id, signal).root;

class Session {
  root = template("session-page");
  graphs = new Map(); // the latest of each, by name
  task = "";
  status = null;
  diff = null;
  jobTimer = 0;
  caughtUp = Infinity; // the index of the first entry that is news

  constructor(id, signal) {
    this.id = id;
    this.signal = signal;
    const fork = async (at) => {
      location.hash = `#/${(await post(`/${id}/fork`, { at })).id}`;
    };
    this.log = new Log(this.part(".log"), fork, new Images(id, signal));
    this.dock = new Dock(this.part(".dock"), (route, body) => this.order(route, body));
    this.part("h1").textContent = `Session ${id.slice(0, 8)}`;
    this.part(".abort").addEventListener("click", action(() => this.abort()));
    this.part(".delete").addEventListener("click", action(() => this.delete()));
    for (const button of this.root.querySelectorAll(".views button")) {
      button.addEventListener("click", () => this.showView(button.value));
    }
    this.offerBudget();
    this.follow();
  }

  part(selector) {
    return this.root.querySelector(selector);
  }

  async follow() {
    const connection = this.part(".connection");
    const on = {
      open: () => {
        setText(connection, "");
        this.refreshGrants();
        this.refreshStatus();
      },
      lost: () => {
        setText(connection, "Reconnecting…");
        this.log.clearPreviews();
      },
      entry: (entry) => this.take(entry),
      delta: (delta) => this.log.write(delta),
      progress: (progress) => this.log.preview(progress),
      rest: () => {
        this.refreshStatus();
        this.refreshGrants();
      },
    };
    try {
      await follow(this.id, on, this.signal);
    } catch (error) {
      const message = error.status === 404 ? "There is no such session." : error.message;
      this.root.replaceWith(el("p", { class: "empty", role: "alert" }, message, " ", el("a", { href: "#/" }, "All sessions")));
      refreshSessions();
    }
  }

  take(entry) {
    this.log.add(entry);
    if (entry.type === "user" && !this.task) this.part("h1").textContent = this.task = firstLine(entry.text);
    if (entry.type === "assistant" && entry.text && entry.index >= this.caughtUp) announce(clip(entry.text, 300));
    entry.results?.forEach((result, i) => {
      for (const graph of graphsOf(this.log.callsOf(entry)[i], result)) this.graphs.set(graph.name, graph);
    });
    this.part(".views [value=graphs]").hidden = this.graphs.size === 0;
    this.refreshStatus();
    if (entry.results) this.refreshView();
    if (entry.kind === "approval") this.refreshGrants();
  }

  refreshStatus = coalesce(100, async () => {
    try {
      this.showStatus(await get(`/${this.id}`, this.signal));
    } catch (error) {
      if (!this.signal.aborted && error.status !== 404) setTimeout(this.refreshStatus, 3000);
    }
  });

  refreshGrants = coalesce(100, async () => {
    const list = this.part(".grants");
    try {
      fill(list, grantsView((await get(`/${this.id}/grants`, this.signal)).grants, (id) => this.revoke(id)));
    } catch (error) {
      fill(list, el("p", { class: "note" }, `The grants cannot be shown: ${error.message}`));
    }
  });

  /** @param {string} grant */
  async revoke(grant) {
    try {
      await request(`/${this.id}/grants/${grant}`, { method: "DELETE" });
      announce("The grant is revoked.");
      this.part(".details").focus();
    } finally {
      this.refreshGrants();
    }
  }

  showStatus(status) {
    const state = stateOf(status);
    const busy = ["opening", "running"].includes(status.state);
    if (this.status && state !== stateOf(this.status)) {
      if (!status.question && state !== "idle") announce(stateNames[state]);
      refreshSessions();
      this.refreshView();
    }
    this.status = status;
    this.caughtUp = Math.min(this.caughtUp, status.entries);
    document.title = [stateNames[state], this.task, "lode"].filter(Boolean).join(" · ");
    this.root.dataset.state = this.part(".state").dataset.state = state;
    setText(this.part(".state"), stateNames[state]);
    setText(this.part(".source"), [repository(status.source), status.source.branch, status.source.path].filter(Boolean).join(" · "));
    this.part(".abort").hidden = !busy && !status.question;
    this.part(".delete").hidden = busy;
    fill(this.part(".facts"), facts(status));
    this.dock.show(status);
    clearTimeout(this.jobTimer); // no event tells of a job's end
    if (status.jobs?.some((job) => job.state === "running")) this.jobTimer = setTimeout(this.refreshStatus, 3000);
  }

  showView(view) {
    this.root.dataset.view = view;
    for (const button of this.root.querySelectorAll(".views button")) button.ariaPressed = button.value === view;
    this.refreshView();
  }

  // A diff costs the server some work, so it is asked for only while it is shown.
  refreshView = coalesce(300, async () => {
    if (this.root.dataset.view === "graphs") fill(this.part(".graphs"), [...this.graphs.values()].map(graphFigure));
    if (this.root.dataset.view !== "changes") return;
    try {
      const diff = await (await request(`/${this.id}/diff`, { signal: this.signal })).text();
      if (diff !== this.diff) fill(this.part(".changes"), diffView((this.diff = diff)));
    } catch (error) {
      this.diff = null;
      fill(this.part(".changes"), el("p", { class: "empty" }, error.message));
    }
  });

  async order(route, body) {
    try {
      await post(`/${this.id}/${route}`, body);
    } finally {
      this.refreshStatus();
    }
  }

  async abort() {
    await this.order("abort");
    this.dock.focus();
  }

  async delete() {
    const dialog = document.getElementById("confirm-delete");
    dialog.returnValue = "";
    dialog.showModal();
    await new Promise((resolve) => (dialog.onclose = resolve));
    if (dialog.returnValue !== "delete") return;
    await request(`/${this.id}`, { method: "DELETE" });
    announce("The session is deleted.");
    location.hash = "#/";
  }

  offerBudget() {
    const disclosure = this.part(".rebudget");
    const form = disclosure.querySelector("form");
    form.querySelector(".budget").append(...budgetFields());
    disclosure.firstElementChild.addEventListener("click", () => writeBudget(form, this.status?.budget ?? {}));
    const change = async () => {
      const budget = readBudget(form);
      if (Object.keys(budget).length === 0) throw new Error("Give at least one limit: a budget can be changed, but not removed.");
      await this.order("messages", { controlOnly: true, text: "A new budget.", budget });
      disclosure.open = false;
      disclosure.firstElementChild.focus();
    };
    form.addEventListener("submit", action(change));
  }
}
