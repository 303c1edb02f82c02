// The messages that are being written.

import { dropPictures, keepPicture } from "./pictures.js";

/** @import {Picture} from "./pictures.js" */
/** @import {Saved} from "./saved.js" */

/**
 * @typedef {object} Message
 * @property {string} text
 * @property {Picture[]} pictures
 * @property {string} [answers] the id of the question that was open when it was begun
 * @property {string} [key] the retry key under which exactly this may have been sent already
 */

/** @type {Message} */
const blank = { text: "", pictures: [] };

export const isBlank = (/** @type {Message} */ message) => !message.text && message.pictures.length === 0;

/** A Draft is the next message to one session, or the task of a new one. */
export class Draft {
  #saved;

  /** @param {Saved} saved @param {string} session empty for a new one */
  constructor(saved, session) {
    this.#saved = saved;
    this.name = `draft:${session}`;
  }

  get value() {
    return /** @type {Message | undefined} */ (this.#saved.value.get(this.name)) ?? blank;
  }

  /** @param {Partial<Message>} change */
  edit(change) {
    const next = { ...this.value, key: undefined, ...change };
    this.#saved.put(this.name, isBlank(next) ? undefined : next);
  }

  clear() {
    this.edit(blank);
  }

  /**
   * restore takes back a message that was not sent, and keeps what has been written since.
   * @param {Message} message
   */
  restore(message) {
    const { text, pictures } = this.value;
    if (isBlank(this.value)) this.edit(message);
    else this.edit({ text: `${message.text}\n\n${text}`, pictures: [...message.pictures, ...pictures] });
  }

  /**
   * @param {File[]} files
   * @returns {Promise<string[]>} a sentence for each that was left out
   */
  async attach(files) {
    const refusals = [];
    for (const file of files) {
      try {
        const picture = await keepPicture(file, this.value.pictures.length);
        this.edit({ pictures: [...this.value.pictures, picture] });
      } catch (error) {
        refusals.push(`${file.name} cannot be attached: ${error instanceof Error ? error.message : error}.`);
      }
    }
    return refusals;
  }

  /** @param {Picture} picture */
  detach(picture) {
    this.edit({ pictures: this.value.pictures.filter(({ id }) => id !== picture.id) });
    void dropPictures([picture]);
  }
}
