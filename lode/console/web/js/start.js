// The form that starts a session.

import { post } from "./api.js";
import { budgetFields, readBudget } from "./budget.js";
import { template } from "./dom.js";
import { action } from "./notice.js";

export function startPage() {
  const form = template("start-page");
  form.querySelector(".budget").append(...budgetFields());
  const start = async () => {
    location.hash = `#/${(await post("", creation(form))).id}`;
  };
  form.addEventListener("submit", action(start));
  return form;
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
  };
}
