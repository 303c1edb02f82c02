// Builds elements. Strings only ever become text nodes and attribute values.

const present = (value) => value != null && value !== false && value !== "";

function build(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") element.addEventListener(name, value);
    else if (present(value)) element.setAttribute(name, value);
  }
  return fill(element, children);
}

export const el = (tag, attributes = {}, ...children) => build(document.createElement(tag), attributes, children);

export const svg = (tag, attributes = {}, ...children) =>
  build(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

// fill replaces an element's children. It flattens arrays and skips what is absent.
export function fill(element, ...children) {
  element.replaceChildren();
  for (const child of children.flat(Infinity)) if (present(child)) element.append(child);
  return element;
}

// setText leaves the same text alone, so that a live region does not repeat it.
export function setText(element, text) {
  if (element.textContent !== text) element.textContent = text;
}

export const template = (id) => document.getElementById(id).content.firstElementChild.cloneNode(true);

// fold returns a disclosure whose body is built when it is first opened.
export function fold(className, summary, body, open = false) {
  const details = el("details", { class: className, open }, el("summary", {}, summary));
  const expand = () => details.append(el("div", { class: "body" }, body()));
  if (open) expand();
  else details.addEventListener("toggle", expand, { once: true });
  return details;
}
