// The fields of a budget, for a new session and for one that has run out.

import { el } from "./dom.js";

export const budgetParts = { tokens: "Tokens", credits: "Credits", seconds: "Seconds", usd: "US dollars" };

export const budgetFields = () =>
  Object.entries(budgetParts).map(([name, label]) =>
    el("label", {}, label, el("input", { name, type: "number", min: name === "usd" ? 0.01 : 1, step: (name === "seconds" || name === "usd") && "any", placeholder: "No limit" })),
  );

export function readBudget(form) {
  const given = Object.keys(budgetParts).filter((name) => form.elements[name].value);
  return Object.fromEntries(given.map((name) => [name, form.elements[name].valueAsNumber]));
}

export function writeBudget(form, budget) {
  for (const name of Object.keys(budgetParts)) form.elements[name].value = budget[name] ?? "";
}
