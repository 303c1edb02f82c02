// The files of the pictures that wait to be sent. They are too large for local storage, and so are in IndexedDB.

import { newKey } from "./key.js";
import { apiURL, RequestError } from "./request.js";

/** @typedef {{id: string, name: string}} Picture */

// The server's bounds, which are checked here too so that a refusal comes early and names the file.
export const pictureTypes = ["image/png", "image/jpeg", "image/gif", "image/webp"];
const maxPictures = 8;
const maxBytes = 3_750_000;

/**
 * @template T
 * @param {IDBTransactionMode} mode
 * @param {(files: IDBObjectStore) => IDBRequest<T>} act
 * @returns {Promise<T>}
 */
const transact = (mode, act) =>
  new Promise((resolve, reject) => {
    const opening = indexedDB.open(`lode:${apiURL.pathname}`);
    opening.onupgradeneeded = () => opening.result.createObjectStore("pictures");
    opening.onerror = () => reject(opening.error);
    opening.onsuccess = () => {
      const transaction = opening.result.transaction("pictures", mode);
      const acting = act(transaction.objectStore("pictures"));
      transaction.oncomplete = () => resolve(acting.result);
      transaction.onabort = () => reject(transaction.error);
      opening.result.close(); // once the transaction has ended
    };
  });

/**
 * @param {File} file
 * @param {number} others how many the message has already
 * @returns {Promise<Picture>}
 */
export async function keepPicture(file, others) {
  if (!pictureTypes.includes(file.type)) throw new Error("it is not a PNG, JPEG, GIF or WebP file");
  if (file.size > maxBytes) throw new Error(`it is over the limit of ${maxBytes / 1e6} MB`);
  if (others >= maxPictures) throw new Error(`a message can have at most ${maxPictures} pictures`);
  const picture = { id: newKey(), name: file.name };
  const copy = new Blob([await file.arrayBuffer()], { type: file.type }); // the file may change or go
  await transact("readwrite", (files) => files.put(copy, picture.id));
  return picture;
}

/** @type {(picture: Picture) => Promise<Blob>} */
export async function readPicture({ id, name }) {
  const file = await transact("readonly", (files) => files.get(id));
  if (!file) throw new RequestError(`The browser no longer has ${name}. Attach it again.`, 400);
  return file;
}

/**
 * upload returns a picture as the API takes it.
 * @type {(picture: Picture) => Promise<{data: unknown}>}
 */
export async function upload(picture) {
  const reader = new FileReader();
  reader.readAsDataURL(await readPicture(picture));
  return new Promise((resolve, reject) => {
    reader.onload = () => resolve({ data: reader.result });
    reader.onerror = () => reject(reader.error);
  });
}

export const dropPictures = (/** @type {Picture[]} */ pictures) =>
  Promise.all(pictures.map(({ id }) => transact("readwrite", (files) => files.delete(id))));

export const clearPictures = () => transact("readwrite", (files) => files.clear());
