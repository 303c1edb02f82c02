// The form that starts a session.

import { post } from "./api.js";
import { Attachments } from "./attachments.js";
import { budgetFields, readBudget } from "./budget.js";
import { template } from "./dom.js";
import { action } from "./notice.js";

// There is one, so it keeps its settings for the next session, or the next try.
export const startPage = template("start-page");
startPage.querySelector(".budget").append(...budgetFields());
startPage.addEventListener("submit", action(start));
const attachments = new Attachments(startPage, startPage.elements.task);

async function start() {
  const request = creation(startPage);
  if (attachments.items.length > 0 && !request.message) throw new Error("Write a task to go with the images.");
  const { id } = await attachments.send((images) => post("", { ...request, images }));
  startPage.elements.task.value = "";
  location.hash = `#/${id}`;
}

function creation(form) {
  const data = new FormData(form);
  const text = (name) => data.get(name).trim() || undefined;
  const verify = data.getAll("verify");
  return {
    source: { url: text("url"), branch: text("branch"), path: text("path") },
    message: text("task"),
    agent: text("agent"),
    approve: text("approve")?.match(/[^\s,]+/g),
    budget: readBudget(form),
    verify: verify.length ? Object.fromEntries(verify.map((name) => [name, true])) : undefined,
    background: true,
    attended: true,
  };
}
