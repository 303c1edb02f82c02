// Shows pictures. An img cannot send the token, so each is fetched and shown from a blob.

import { pictureTypes, readPicture } from "../data/pictures.js";
import { h, useLayoutEffect, useMemo, useRef, useState } from "../libraries.js";
import { size } from "./format.js";
import { usePoll, useUser } from "./hooks.js";
import { Button } from "./widgets.js";

/** @import {Draft} from "../data/drafts.js" */
/** @import {Picture} from "../data/pictures.js" */
/** @import {Image} from "../data/types.js" */

/**
 * useBlobURL tries until the blob is loaded. Its URL lasts as long as the view.
 * @param {(signal: AbortSignal) => Promise<Blob>} load
 */
function useBlobURL(load) {
  const [url, setURL] = useState("");
  const source = useMemo(() => ({ load: async (/** @type {AbortSignal} */ signal) => setURL(URL.createObjectURL(await load(signal))), pause: () => 60_000 }), []);
  const [{ error }] = usePoll(url ? undefined : source);
  useLayoutEffect(() => () => URL.revokeObjectURL(url), [url]);
  return { url: url || undefined, error };
}

/** @param {{session: string, images?: Image[]}} props */
export const Images = ({ session, images = [] }) =>
  images.length > 0 && h("div", { class: "images" }, images.map((image, i) => h(Figure, { key: image.id + i, session, image })));

/** @param {{session: string, image: Image}} props */
function Figure({ session, image }) {
  const { id, mediaType, width, height } = image;
  const user = useUser();
  const { url, error } = useBlobURL(async (signal) => new Blob([await user.blob(`sessions/${session}/images/${id}`, { signal })], { type: mediaType }));
  return h("figure", null,
    h("a", { href: url, target: "_blank" }, h("img", { src: url, width, height, alt: `A picture of ${width} by ${height} pixels` })),
    h("figcaption", { class: error ? "note bad" : "note" }, error?.message ?? `${width}×${height}, ${size(image.size)}`),
  );
}

/**
 * useAttaching returns what a form needs to add pictures to a draft: a button, the list of them, and a handler for pasting.
 * @param {Draft} draft
 * @param {() => void} refocus
 */
export function useAttaching(draft, refocus) {
  const picker = useRef(/** @type {HTMLInputElement | null} */ (null));
  const [refusals, setRefusals] = useState(/** @type {string[]} */ ([]));
  const attach = async (/** @type {FileList | null | undefined} */ files) => setRefusals(await draft.attach([...(files ?? [])]));
  const onChange = (/** @type {{currentTarget: HTMLInputElement}} */ { currentTarget: input }) => {
    void attach(input.files);
    input.value = ""; // or the same file could not be chosen again
  };
  const detach = (/** @type {Picture} */ picture) => {
    draft.detach(picture);
    refocus();
  };
  const { pictures } = draft.value;
  return {
    onPaste: (/** @type {ClipboardEvent} */ event) => void attach(event.clipboardData?.files),
    button: [
      h(Button, { class: "quiet", label: "Attach pictures", action: () => picker.current?.click() }, "Attach"),
      h("input", { ref: picker, type: "file", multiple: true, hidden: true, accept: pictureTypes.join(","), onChange }),
    ],
    list: [
      pictures.length > 0 && h("ul", { class: "attachments", "aria-label": "Attached pictures" }, pictures.map((picture) => h(Attachment, { key: picture.id, picture, detach }))),
      refusals.length > 0 && h("p", { class: "trouble", role: "alert" }, refusals.join(" "), " ", h(Button, { action: () => setRefusals([]) }, "Dismiss")),
    ],
  };
}

/** @param {{picture: Picture, detach: (picture: Picture) => void}} props */
const Attachment = ({ picture, detach }) =>
  h("li", null,
    h("img", { src: useBlobURL(() => readPicture(picture)).url, alt: "" }),
    h("span", null, picture.name),
    h(Button, { class: "quiet", label: `Remove ${picture.name}`, action: () => detach(picture) }, "×"),
  );
