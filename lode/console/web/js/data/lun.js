// Finds graphs in the results of lun_build and lun_call.

import { parse } from "./json.js";

/** @import {Item} from "./session.js" */
/** @import {Call, Result} from "./types.js" */

/**
 * A node is an input or applies a function, and in a graph that was stepped may have an outcome.
 * @typedef {{id: number, input?: string, function?: string, args?: number[], output?: unknown, error?: string, skipped?: unknown}} GraphNode
 * @typedef {{name: string, nodes: GraphNode[], stepped?: boolean, missing?: string}} Graph missing says why it has no nodes
 */

const structure = "\ngraph structure: ";

/** @type {(call: Call, result: Result) => Graph[]} */
export function graphsOf(call, result) {
  if (call.name === "lun_build" && !result.isError && result.content.includes(structure)) {
    const graphs = parse(result.content.split(structure).at(-1)?.split("\n", 1)[0] ?? "");
    return Array.isArray(graphs) ? graphs.filter(drawable) : [];
  }
  const args = call.name === "lun_call" && parse(call.arguments);
  if (args?.kind !== "graph" || typeof args.name !== "string") return [];
  const graph = { name: args.name, nodes: parse(result.content)?.nodes, stepped: true };
  if (!result.isError && drawable(graph)) return [graph];
  return [{ ...graph, nodes: [], missing: result.isError ? "The call failed." : "The result was cut for length, so its values cannot be drawn." }];
}

/**
 * latestGraphs returns each graph as the latest call left it. An earlier picture never stands in for one that cannot be drawn.
 * @type {(items: Item[]) => Graph[]}
 */
export function latestGraphs(items) {
  /** @type {Map<string, Graph>} */
  const latest = new Map();
  for (const { entry, results } of items) {
    entry.calls?.forEach((call, i) => {
      const result = results?.[i];
      if (!result) return;
      if (call.name === "lun_build" && !result.isError) {
        for (const name of latest.keys()) latest.set(name, { name, nodes: [], missing: "The result of the latest build does not show it." });
      }
      for (const graph of graphsOf(call, result)) latest.set(graph.name, graph);
    });
  }
  return [...latest.values()];
}

/**
 * lun numbers nodes from 0, and each reads only those before it.
 * @param {Graph | null} graph unchecked JSON
 */
function drawable(graph) {
  /** @type {(node: GraphNode | null, i: number) => boolean} */
  const sound = (node, i) =>
    node?.id === i &&
    typeof (node.input ?? node.function) === "string" &&
    Array.isArray(node.args ?? []) &&
    (node.args ?? []).every((arg) => Number.isInteger(arg) && arg >= 0 && arg < i);
  return typeof graph?.name === "string" && Array.isArray(graph.nodes) && graph.nodes.length > 0 && graph.nodes.every(sound);
}
