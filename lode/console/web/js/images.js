// Shows the images that a session's log names.

import { request } from "./api.js";
import { el } from "./dom.js";
import { kilobytes } from "./format.js";

/** @typedef {{id: string, mediaType: string, width: number, height: number, size: number}} Image */

// An img cannot send the token, so each image is fetched, once, and shown from
// a blob that lasts until the reader leaves the session.
export class Images {
  /** @type {Map<string, Promise<string>>} */
  urls = new Map();

  /** @param {string} session @param {AbortSignal} signal */
  constructor(session, signal) {
    this.session = session;
    this.signal = signal;
  }

  /** @param {Image[]} [images] */
  view(images) {
    return images?.length > 0 && el("div", { class: "images" }, images.map((image) => this.figure(image)));
  }

  /** @param {Image} image */
  figure(image) {
    const { mediaType, width, height, size } = image;
    const picture = el("img", { width, height, alt: `An image of ${width} by ${height} pixels` });
    const link = el("a", { target: "_blank" }, picture);
    const figure = el("figure", {}, link, el("figcaption", { class: "note" }, `${mediaType}, ${width}×${height}, ${kilobytes(size)}`));
    if (!this.urls.has(image.id)) this.urls.set(image.id, this.load(image));
    this.urls.get(image.id).then(
      (url) => (link.href = picture.src = url),
      (error) => {
        this.urls.delete(image.id);
        const click = () => figure.replaceWith(this.figure(image));
        link.replaceWith(el("p", { class: "bad" }, `The image cannot be shown: ${error.message} `, el("button", { type: "button", click }, "Try again")));
      },
    );
    return figure;
  }

  /** @param {Image} image */
  async load({ id, mediaType }) {
    const response = await request(`/${this.session}/images/${id}`, { signal: this.signal });
    const url = URL.createObjectURL(new Blob([await response.arrayBuffer()], { type: mediaType }));
    this.signal.addEventListener("abort", () => URL.revokeObjectURL(url));
    return url;
  }
}
