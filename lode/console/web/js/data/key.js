/** newKey returns 32 random hexadecimal digits. A page served over plain http has no crypto.randomUUID. */
export const newKey = () => Array.from(crypto.getRandomValues(new Uint8Array(16)), (byte) => byte.toString(16).padStart(2, "0")).join("");
