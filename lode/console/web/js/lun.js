// Finds graphs in the results of lun_build and lun_call.

import { parse } from "./format.js";

const structure = "\ngraph structure: ";

// graphsOf returns [{name, nodes, stepped}]. A node is {id, input} or {id,
// function, args}, and in a graph that was stepped may have an outcome too.
export function graphsOf(call, result) {
  if (result.isError) return [];
  let graphs;
  if (result.name === "lun_build" && result.content.includes(structure)) {
    graphs = parse(result.content.split(structure).at(-1).split("\n", 1)[0]);
  } else if (result.name === "lun_call") {
    const args = parse(call?.arguments);
    if (args?.kind === "graph") graphs = [{ name: args.name, nodes: parse(result.content)?.nodes, stepped: true }];
  }
  return Array.isArray(graphs) ? graphs.filter(drawable) : [];
}

// lun numbers nodes from 0, and each reads only those before it.
function drawable(graph) {
  const sound = (node, i) =>
    node?.id === i &&
    typeof (node.input ?? node.function) === "string" &&
    Array.isArray(node.args ?? []) &&
    (node.args ?? []).every((arg) => Number.isInteger(arg) && arg >= 0 && arg < i);
  return typeof graph?.name === "string" && Array.isArray(graph.nodes) && graph.nodes.length > 0 && graph.nodes.every(sound);
}
