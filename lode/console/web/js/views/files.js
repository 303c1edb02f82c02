// Shows changed files, each with its diff.

import { timeouts } from "../data/request.js";
import { h, useMemo, useState } from "../libraries.js";
import { Patch } from "./diff.js";
import { count, plural, size } from "./format.js";
import { usePoll, useUser } from "./hooks.js";
import { pathName } from "./text.js";
import { Button, Fold, Paged, Trouble } from "./widgets.js";

/** @import {Source} from "../data/poll.js" */
/** @import {ChangedFile, Changes} from "../data/types.js" */

const linesUnfolded = 2_000;
const typeNames = { file: "plain file", executable: "executable", symlink: "symbolic link", submodule: "submodule" };

/**
 * Files are keyed by path, so that a newer diff keeps the reader's folds, place and focus.
 * @param {{changes: Changes, route: string}} props route serves more of one file
 */
export function Files({ changes: { files, total, tree }, route }) {
  const draw = (/** @type {number} */ shown) => {
    let room = linesUnfolded;
    return files.slice(0, shown).map((file, index) => {
      const open = file.added + file.removed <= room;
      if (open) room -= file.added + file.removed;
      return h(Fold, { key: file.path, class: "file", open, summary: summary(file), body: () => h(Body, { file, tree, route: `${route}?file=${index}` }) });
    });
  };
  return [
    h(Paged, { class: "files", total: files.length, first: 100, step: 100, noun: "file", draw }),
    total > files.length && h("p", { class: "cut" }, `${plural(total - files.length, "more file")} cannot be listed.`),
  ];
}

/** @param {ChangedFile} file */
const summary = (file) => [
  h("b", null, pathName(file.path)),
  h("span", { class: "tags" },
    file.oldPath && h("span", { class: "tag" }, "was ", pathName(file.oldPath)),
    notesOf(file).map((note) => h("span", { class: "tag" }, note)),
    file.added > 0 && h("span", { class: "good" }, `+${count(file.added)}`),
    file.removed > 0 && h("span", { class: "bad" }, `−${count(file.removed)}`),
  ),
];

/**
 * notesOf says all that the lines do not show.
 * @param {ChangedFile} file
 */
function notesOf({ kind, old, new: next, binary, large, lineEndsOnly, cut }) {
  const type = (next ?? old)?.type ?? "file";
  const sizes = [old, next].flatMap((side) => (side ? [size(side.size)] : [])).join(" → ");
  return [
    { added: "new", deleted: "deleted", renamed: "", modified: "" }[kind],
    old && old.type !== type ? `${typeNames[old.type]} → ${typeNames[type]}` : type === "file" ? "" : typeNames[type],
    large ? `too large to compare, ${sizes}` : binary ? `binary, ${sizes}` : "",
    lineEndsOnly ? "only line ends changed" : "",
    cut ? "cut short" : "",
  ].filter(Boolean);
}

/** @param {{file: ChangedFile, tree: string, route: string}} props */
function Body({ file, tree, route }) {
  const user = useUser();
  const [wanted, setWanted] = useState(false);
  const [longer, setLonger] = useState(/** @type {Changes | undefined} */ (undefined));
  const whole = longer?.tree === tree && longer.files[0]?.path === file.path ? longer.files[0] : undefined;
  const missing = wanted && !whole && Boolean(file.cut);
  const [polled] = usePoll(useMemo(() => {
    /** @type {Source<void>} */
    const source = { load: async (signal) => setLonger(await user.json(route, { signal, timeout: timeouts.slow })), pause: () => 10_000 };
    return missing ? source : undefined;
  }, [missing, route, tree]));

  const { patch, cut } = whole ?? file;
  return [
    patch ? h(Patch, { patch }) : !cut && h("p", { class: "note" }, "There are no lines to show."),
    cut && h("p", { class: "cut" },
      "Part of this change is not shown. ",
      whole ? "It is too long for this page." : h(Button, { action: () => setWanted(true), off: missing }, "Load more of it"),
    ),
    h(Trouble, { polled }),
  ];
}
