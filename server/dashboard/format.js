// Numbers and values as text. Every reader sees the same digits, whatever their locale.
import { isObject, stringify } from "./json.js";

const LOCALE = "en-US";

/** @param {Integer} value */
export const count = (value) => value.toLocaleString(LOCALE);

/**
 * @param {Integer} value
 * @param {string} noun
 */
export const countOf = (value, noun, plural = `${noun}s`) =>
  `${count(value)} ${value === 1 ? noun : plural}`;

/** @param {number} share */
export const percent = (share) => `${(100 * share).toFixed(1)}%`;

/** @param {number} size */
export function bytes(size) {
  const units = ["B", "KiB", "MiB", "GiB", "TiB"];
  const power = Math.min(Math.floor(Math.log2(Math.max(size, 1)) / 10), units.length - 1);
  const scaled = size / 1024 ** power;
  return `${scaled.toLocaleString(LOCALE, { maximumFractionDigits: 2 })} ${units[power]}`;
}

/**
 * A value as one would type it: a list has no brackets, a string no quotes.
 * @param {Json | undefined} value
 * @returns {string}
 */
export function plain(value) {
  if (Array.isArray(value)) {
    return value.map(plain).join(", ");
  }
  return isObject(value) ? stringify(value) : String(value ?? "");
}

/** @param {string} hex the 32 bits of a float */
function floatOfBits(hex) {
  const [value] = new Float32Array(Uint32Array.of(Number(hex)).buffer);
  return String(Number(value.toPrecision(7)));
}

/**
 * Splits a signature, "Op Chip{overrides} policy x=float16[8,64]:ND axis=-1", for display.
 * @param {{signature: string, platform: string | null}} answer
 */
export function readSignature({ signature, platform }) {
  const words = signature.split(" ").slice(1);
  const chip = platform === null ? "" : words.shift() ?? "";
  const [policy, ...rest] = words;
  const isTensor = (/** @type {string} */ word) => word === "->" || word.includes("]:");
  return {
    chip,
    policy,
    tensors: rest.filter(isTensor).map((word) => word.replace(/:ND\b/, "")).join(" "),
    attrs: rest.filter((word) => !isTensor(word)).join(" ").replace(/0x[0-9a-f]{8}/g, floatOfBits),
  };
}
