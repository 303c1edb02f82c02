// Lays a graph out in layers, from left to right.

const gapAcross = 44;
const gapDown = 18;
const laneHeight = 4;

// layOut takes nodes {width, height, args} in topological order. It returns
// their boxes, each edge as the boxes that it passes through, and the size.
// A box has its left edge at x, and its middle at y.
export function layOut(nodes) {
  const boxes = [];
  for (const { width, height, args } of nodes) {
    boxes.push({ width, height, layer: Math.max(-1, ...args.map((arg) => boxes[arg].layer)) + 1, from: [] });
  }
  const layers = [];
  const place = (box) => (layers[box.layer] ??= []).push(box);
  boxes.forEach(place);

  // An edge that skips layers gets a lane in each, so that it crosses no node.
  // The edges from one node share their lanes.
  const trails = boxes.map((box) => [box]);
  const edges = nodes.flatMap(({ args }, i) =>
    args.map((arg, port) => {
      const trail = trails[arg];
      const length = boxes[i].layer - boxes[arg].layer;
      while (trail.length < length) {
        trail.push({ width: 0, height: laneHeight, layer: trail.at(-1).layer + 1, from: [trail.at(-1)] });
        place(trail.at(-1));
      }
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

const mean = (values) => values.reduce((sum, value) => sum + value, 0) / (values.length || 1);

// stack puts each box as near as it can to the middle of those that it reads.
function stack(layer) {
  for (const box of layer) box.wanted = mean(box.from.map((source) => source.y));
  layer.sort((a, b) => a.wanted - b.wanted);
  let free = -Infinity;
  for (const box of layer) {
    box.y = Math.max(box.wanted, free + box.height / 2);
    free = box.y + box.height / 2 + gapDown;
  }
  const drift = mean(layer.map((box) => box.y - box.wanted));
  for (const box of layer) box.y -= drift;
}
