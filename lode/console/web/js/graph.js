// Draws a lun graph.

import { el, svg } from "./dom.js";
import { clip, plural } from "./format.js";
import { layOut } from "./layers.js";

const longestLabel = 22;
const characterWidth = 7.6; // of the monospaced font, at the size in the style sheet
const margin = 4;

export function graphFigure({ name, nodes, stepped }) {
  const read = new Set(nodes.flatMap((node) => node.args ?? []));
  const shapes = nodes.map((node) => {
    const label = node.input ?? node.function;
    const [state, value] = stepped ? outcome(node) : ["", ""];
    const role = node.input != null ? "input" : read.has(node.id) ? "function" : "sink";
    const characters = Math.min(longestLabel, Math.max(label.length, value.length, 5));
    return { label, value, state, role, args: node.args ?? [], width: characters * characterWidth + 26, height: stepped ? 48 : 34 };
  });
  const { boxes, edges, width, height } = layOut(shapes);
  const [outerWidth, outerHeight] = [width + 2 * margin, height + 2 * margin];
  const descriptions = shapes.map((shape) => describe(shape, shapes));
  const picture = svg(
    "svg",
    {
      role: "img",
      "aria-label": `Graph ${name}: ${descriptions.join("; ")}`,
      viewBox: `${-margin} ${-margin} ${outerWidth} ${outerHeight}`,
      width: outerWidth,
      height: outerHeight,
    },
    edges.map(edgeView),
    shapes.map((shape, i) => nodeView(shape, boxes[i], descriptions[i])),
  );
  picture.style.minWidth = `${outerWidth * 0.75}px`; // it shrinks that far, and then scrolls
  const caption = `${plural(nodes.length, "node")}, ${stepped ? "after one step" : "as built"}`;
  return el(
    "figure",
    { class: "graph" },
    el("figcaption", {}, el("b", {}, name), el("span", { class: "note" }, caption)),
    el("div", { class: "canvas" }, picture),
  );
}

function outcome(node) {
  if ("output" in node) return ["done", JSON.stringify(node.output)];
  if ("error" in node) return ["error", `error: ${node.error}`];
  return "skipped" in node ? ["skipped", "skipped"] : ["waiting", "waiting"];
}

function describe({ label, value, role, args }, shapes) {
  const subject = role === "input" ? `input ${label}` : `${label}(${args.map((arg) => shapes[arg].label).join(", ")})`;
  return value ? `${subject} = ${clip(value, 500)}` : subject;
}

const nodeView = ({ label, value, state, role }, { x, y, width, height }, description) =>
  svg(
    "g",
    { class: `node ${role}`, "data-outcome": state, transform: `translate(${x + width / 2} ${y})` },
    svg("title", {}, description),
    svg("rect", { x: -width / 2, y: -height / 2, width, height, rx: role === "input" ? 17 : 7 }),
    svg("text", { y: value ? -8 : 0 }, clip(label, longestLabel)),
    value && svg("text", { class: "value", y: 10 }, clip(value, longestLabel)),
  );

// Arguments arrive from top to bottom, in their order.
function edgeView({ through: [source, ...lanes], to, port, ports }) {
  const arrival = { x: to.x - 6, y: to.y + ((port + 1) / (ports + 1) - 0.5) * to.height, width: 0 };
  let [x, y] = [source.x + source.width, source.y];
  let d = `M${x} ${y}`;
  for (const next of [...lanes, arrival]) {
    const middle = (x + next.x) / 2;
    d += `C${middle} ${y} ${middle} ${next.y} ${next.x} ${next.y}h${next.width}`;
    [x, y] = [next.x + next.width, next.y];
  }
  return [svg("path", { class: "edge", d }), svg("path", { class: "arrow", d: `M${x} ${y - 3.5}l6 3.5l-6 3.5z` })];
}
