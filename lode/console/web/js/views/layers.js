// Lays a graph out in layers, from left to right.

const gapAcross = 44;
const gapDown = 18;
const laneHeight = 4;

/**
 * @typedef {{x: number, y: number, width: number, height: number, layer: number, from: Box[]}} Box x is its left edge, and y its middle
 * @typedef {{through: Box[], to: Box, port: number, ports: number}} Edge
 */

/**
 * layOut returns the nodes' boxes, each edge as the boxes that it passes through, and the size.
 * @param {{width: number, height: number, args: number[]}[]} nodes in topological order
 */
export function layOut(nodes) {
  /** @type {Box[][]} */
  const layers = [];
  /** @type {(layer: number, width: number, height: number, from: Box[]) => Box} */
  const place = (layer, width, height, from) => {
    const box = { x: 0, y: 0, width, height, layer, from };
    (layers[layer] ??= []).push(box);
    return box;
  };
  /** @type {Box[]} */
  const boxes = [];
  for (const { width, height, args } of nodes) boxes.push(place(Math.max(-1, ...args.map((arg) => boxes[arg].layer)) + 1, width, height, []));

  // An edge that skips layers gets a lane in each, so that it crosses no node.
  // The edges from one node share their lanes.
  const trails = boxes.map((box) => [box]);
  /** @type {Edge[]} */
  const edges = nodes.flatMap(({ args }, i) =>
    args.map((arg, port) => {
      const trail = trails[arg];
      const length = boxes[i].layer - boxes[arg].layer;
      while (trail.length < length) trail.push(place(boxes[arg].layer + trail.length, 0, laneHeight, trail.slice(-1)));
      boxes[i].from.push(trail[length - 1]);
      return { through: trail.slice(0, length), to: boxes[i], port, ports: args.length };
    }),
  );

  let x = 0;
  for (const layer of layers) {
    const width = Math.max(...layer.map((box) => box.width));
    for (const box of layer) Object.assign(box, { x, width });
    stack(layer);
    x += width + gapAcross;
  }
  const all = layers.flat();
  const top = all.reduce((least, box) => Math.min(least, box.y - box.height / 2), Infinity);
  for (const box of all) box.y -= top;
  return { boxes, edges, width: x - gapAcross, height: all.reduce((most, box) => Math.max(most, box.y + box.height / 2), 0) };
}

const mean = (/** @type {number[]} */ values) => values.reduce((sum, value) => sum + value, 0) / (values.length || 1);

/**
 * stack puts each box as near as it can to the middle of those that it reads.
 * @param {Box[]} layer
 */
function stack(layer) {
  const wanted = (/** @type {Box} */ box) => mean(box.from.map((source) => source.y));
  layer.sort((a, b) => wanted(a) - wanted(b));
  let free = -Infinity;
  for (const box of layer) {
    box.y = Math.max(wanted(box), free + box.height / 2);
    free = box.y + box.height / 2 + gapDown;
  }
  const drift = mean(layer.map((box) => box.y - wanted(box)));
  for (const box of layer) box.y -= drift;
}
