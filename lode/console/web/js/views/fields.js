// The fields of the forms that start a session and change one.

import { budgetParts } from "../data/settings.js";
import { h } from "../libraries.js";
import { useUser } from "./hooks.js";
import { Fold } from "./widgets.js";

/** @import {ComponentChildren, InputHTMLAttributes} from "preact" */
/** @import {Settings} from "../data/settings.js" */
/** @typedef {{currentTarget: {value: string, checked?: boolean}}} Edit */

/** @type {(label: string, value: string, set: (value: string) => void, more?: InputHTMLAttributes) => ComponentChildren} */
export const textField = (label, value, set, more) =>
  h("label", null, label, h("input", { spellcheck: false, autocapitalize: "off", ...more, value, onInput: (/** @type {Edit} */ event) => set(event.currentTarget.value) }));

/** @type {(label: string, value: string, set: (value: string) => void, options: string[][]) => ComponentChildren} each option is a value and its name */
export const choiceField = (label, value, set, options) =>
  h("label", null, label,
    h("select", { "aria-label": label, value, onChange: (/** @type {Edit} */ event) => set(event.currentTarget.value) }, options.map(([option, name]) => h("option", { value: option }, name ?? option))),
  );

/** @type {(label: string, checked: boolean, set: (checked: boolean) => void) => ComponentChildren} */
export const checkField = (label, checked, set) =>
  h("label", { class: "check" }, h("input", { type: "checkbox", checked, onChange: () => set(!checked) }), label);

/** @type {(chosen: string[], set: (chosen: string[]) => void, options: string[][]) => ComponentChildren} */
export const checkFields = (chosen, set, options) =>
  h("div", { class: "checks" },
    options.map(([option, name]) => checkField(name ?? option, chosen.includes(option), (on) => set(on ? [...chosen, option] : chosen.filter((other) => other !== option)))),
  );

/** @type {(legend: string, ...children: ComponentChildren[]) => ComponentChildren} */
export const group = (legend, ...children) => h("fieldset", null, h("legend", null, legend), ...children);

/**
 * SettingsFields are those that both forms have.
 * @param {{form: Settings, edit: (change: Partial<Settings>) => void, tools: string[], model: string, goals: boolean}} props tools are those on offer, and model stands for an empty field
 */
export function SettingsFields({ form, edit, tools, model, goals }) {
  const { me } = useUser();
  const chosen = (form.tools ?? tools).filter((name) => tools.includes(name));
  const amount = (/** @type {string} */ part) => (part === "usd" || part === "seconds" ? { min: 0.0001, step: "any" } : { min: 1 });
  return [
    h("div", { class: "row" },
      textField("Model", form.model, (name) => edit({ model: name }), { list: "models", placeholder: model }),
      h("datalist", { id: "models" }, me.models.map((value) => h("option", { value }))),
      choiceField("Agent", form.agent || me.agents[0], (agent) => edit({ agent }), me.agents.map((agent) => [agent])),
      goals && textField("Goals", form.prove, (prove) => edit({ prove }), { placeholder: "Theorems to prove" }),
    ),
    group("Budget",
      h("div", { class: "row" }, budgetParts.map(([part, label]) => textField(label, form[part], (value) => edit({ [part]: value }), { type: "number", placeholder: "No limit", ...amount(part) }))),
    ),
    h(Fold, {
      class: "aside",
      summary: `Tools: ${chosen.length} of ${tools.length}`,
      body: () => checkFields(chosen, (names) => edit({ tools: names }), tools.map((name) => [name])),
    }),
    me.hosts && [
      checkField("Limit the hosts that commands may reach", form.hosts !== null, (on) => edit({ hosts: on ? (me.hosts ?? []).join(", ") : null })),
      form.hosts !== null && textField("Hosts", form.hosts, (hosts) => edit({ hosts }), { placeholder: "None" }),
    ],
  ];
}
