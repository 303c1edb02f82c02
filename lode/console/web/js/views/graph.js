// Draws a lun graph.

import { h } from "../libraries.js";
import { clip, plural } from "./format.js";
import { layOut } from "./layers.js";
import { Long, revealed } from "./text.js";
import { Fold } from "./widgets.js";

/** @import {Graph, GraphNode} from "../data/lun.js" */
/** @import {Box, Edge} from "./layers.js" */
/** @typedef {{label: string, value: string, state: string, role: string, args: number[], width: number, height: number}} Shape */

const longestLabel = 22;
const characterWidth = 7.6; // of the monospaced font, at the size in the style sheet
const margin = 4;

/** @param {{graph: Graph}} props */
export function GraphFigure({ graph }) {
  const { name, nodes, stepped, missing } = graph;
  const shapes = shapesOf(graph);
  const row = (/** @type {Shape} */ shape) => h("div", { class: "field" }, h("span", null, signature(shape, shapes)), h("pre", null, h(Long, { text: shape.value, as: revealed })));
  return h("figure", { class: "graph" },
    h("figcaption", null, h("b", null, name), h("span", { class: "note" }, missing ?? `${plural(nodes.length, "node")}, ${stepped ? "after one step" : "as built"}`)),
    !missing && [
      h("div", { class: "canvas" }, picture(name, shapes)),
      h(Fold, { class: "aside", summary: stepped ? "Values in full" : "Names in full", body: () => shapes.map(row) }),
    ],
  );
}

/** @type {(graph: Graph) => Shape[]} */
function shapesOf({ nodes, stepped }) {
  const read = new Set(nodes.flatMap((node) => node.args ?? []));
  return nodes.map((node) => {
    const label = node.input ?? node.function ?? "";
    const [state, value] = stepped ? outcome(node) : ["", ""];
    const role = node.input != null ? "input" : read.has(node.id) ? "function" : "sink";
    const characters = Math.min(longestLabel, Math.max(label.length, value.length, 5));
    return { label, value, state, role, args: node.args ?? [], width: characters * characterWidth + 26, height: stepped ? 48 : 34 };
  });
}

/** @param {GraphNode} node */
function outcome(node) {
  if ("output" in node) return ["done", JSON.stringify(node.output)];
  if ("error" in node) return ["error", `error: ${node.error}`];
  return "skipped" in node ? ["skipped", "skipped"] : ["waiting", "waiting"];
}

/** @type {(shape: Shape, all: Shape[]) => string} */
const signature = ({ label, role, args }, all) => (role === "input" ? label : `${label}(${args.map((arg) => all[arg].label).join(", ")})`);

/** @param {string} name @param {Shape[]} shapes */
function picture(name, shapes) {
  const layout = layOut(shapes);
  const [width, height] = [layout.width + 2 * margin, layout.height + 2 * margin];
  const style = { minWidth: `${width * 0.75}px` }; // it shrinks that far, and then scrolls
  return h("svg", { role: "img", "aria-label": `The graph ${name}`, viewBox: `${-margin} ${-margin} ${width} ${height}`, width, height, style },
    layout.edges.map(edge),
    shapes.map((shape, i) => node(shape, layout.boxes[i])),
  );
}

/** @param {Shape} shape @param {Box} box */
const node = ({ label, value, state, role }, { x, y, width, height }) =>
  h("g", { class: `node ${role} ${state}`, transform: `translate(${x + width / 2} ${y})` },
    h("rect", { x: -width / 2, y: -height / 2, width, height, rx: role === "input" ? 17 : 7 }),
    h("text", { y: value ? -8 : 0 }, clip(label, longestLabel)),
    value && h("text", { class: "value", y: 10 }, clip(value, longestLabel)),
  );

/**
 * Arguments arrive from top to bottom, in their order.
 * @param {Edge} edge
 */
function edge({ through: [source, ...lanes], to, port, ports }) {
  const arrival = { x: to.x - 6, y: to.y + ((port + 1) / (ports + 1) - 0.5) * to.height, width: 0 };
  let [x, y] = [source.x + source.width, source.y];
  let d = `M${x} ${y}`;
  for (const next of [...lanes, arrival]) {
    const middle = (x + next.x) / 2;
    d += `C${middle} ${y} ${middle} ${next.y} ${next.x} ${next.y}h${next.width}`;
    [x, y] = [next.x + next.width, next.y];
  }
  return [h("path", { class: "edge", d }), h("path", { class: "arrow", d: `M${x} ${y - 3.5}l6 3.5l-6 3.5z` })];
}
