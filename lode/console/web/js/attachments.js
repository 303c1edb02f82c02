// The images that go with a message which is being written.

import { el } from "./dom.js";
import { kilobytes } from "./format.js";
import { announce, clearProblem, showProblem } from "./notice.js";

// The server's bounds, which are checked here too so that a refusal comes early and names the file.
const types = ["image/png", "image/jpeg", "image/gif", "image/webp"];
const maxImages = 8;
const maxBytes = 3_750_000;

export class Attachments {
  /** @type {{file: File, url: string, element: HTMLElement}[]} */
  items = [];

  /**
   * @param {HTMLElement} root has a button .attach and a list .attachments
   * @param {HTMLTextAreaElement} field takes pasted images
   */
  constructor(root, field) {
    this.field = field;
    this.list = root.querySelector(".attachments");
    const picker = el("input", { type: "file", multiple: true, hidden: true, accept: types.join(",") });
    picker.addEventListener("change", () => {
      this.add([...picker.files]);
      picker.value = ""; // or the same file could not be chosen again
    });
    this.list.after(picker);
    root.querySelector(".attach").addEventListener("click", () => picker.click());
    field.addEventListener("paste", (event) => this.add([...event.clipboardData.files]));
  }

  /** @param {File[]} files */
  add(files) {
    if (files.length > 0) clearProblem();
    for (const file of files) {
      const refusal = this.refusal(file);
      if (refusal) showProblem(new Error(`${file.name} cannot be attached: ${refusal}.`));
      else this.append(file);
    }
  }

  /** @param {File} file */
  refusal({ type, size }) {
    if (!types.includes(type)) return "it is not a PNG, JPEG, GIF or WebP file";
    if (size > maxBytes) return `it has ${kilobytes(size)}, and the limit is ${kilobytes(maxBytes)}`;
    return this.items.length >= maxImages ? `a message can have at most ${maxImages} images` : "";
  }

  /** @param {File} file */
  append(file) {
    const url = URL.createObjectURL(file);
    const click = () => {
      this.remove([item]);
      this.field.focus();
    };
    const button = el("button", { type: "button", class: "quiet", "aria-label": `Remove ${file.name}`, click }, "×");
    const item = { file, url, element: el("li", {}, el("img", { src: url, alt: "" }), el("span", {}, file.name), button) };
    this.items.push(item);
    this.list.append(item.element);
    announce(`${file.name} is attached.`);
  }

  /** @param {Attachments["items"]} items */
  remove(items) {
    this.items = this.items.filter((item) => !items.includes(item));
    for (const { url, element } of items) {
      element.remove();
      URL.revokeObjectURL(url);
    }
  }

  /**
   * send gives the images to post, as the API takes them, and removes them if it succeeds.
   * @template T
   * @param {(images?: {data: string}[]) => Promise<T>} post
   */
  async send(post) {
    const sent = [...this.items];
    const images = await Promise.all(sent.map(async ({ file }) => ({ data: await base64(file) })));
    const answer = await post(images.length > 0 ? images : undefined);
    this.remove(sent);
    return answer;
  }
}

/** @type {(file: File) => Promise<string>} */
const base64 = (file) =>
  new Promise((resolve, reject) => {
    const reader = new FileReader();
    reader.onload = () => resolve(reader.result.slice(reader.result.indexOf(",") + 1));
    reader.onerror = () => reject(new Error(`${file.name} cannot be read: attach it again.`));
    reader.readAsDataURL(file);
  });
