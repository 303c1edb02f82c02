const { rawJSON } = /** @type {{rawJSON?: (text: string) => unknown}} */ (JSON);

/**
 * Lean's numbers have no bound, so those that a double would round keep their digits.
 * @type {(key: string, value: unknown, context?: {source: string}) => unknown}
 */
const exact = (_, value, context) =>
  typeof value === "number" && !Number.isSafeInteger(value) && rawJSON && context && context.source !== String(value)
    ? rawJSON(context.source)
    : value;

/**
 * parse returns undefined for what is not JSON.
 * @param {string} text
 * @returns {any} whose shape the caller knows or checks
 */
export function parse(text) {
  try {
    return JSON.parse(text, exact);
  } catch {
    return undefined;
  }
}
