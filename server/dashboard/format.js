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

/** @param {number} microseconds */
export function duration(microseconds) {
  const units = ["µs", "ms", "s"];
  const power = Math.min(Math.floor(Math.log10(Math.max(microseconds, 1)) / 3), units.length - 1);
  return `${(microseconds / 1000 ** power).toFixed(1)} ${units[power]}`;
}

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
  // The fewest digits that give these bits again, so that a search for them finds the float.
  const forms = [6, 7, 8, 9].map((digits) => Number(value.toPrecision(digits)));
  return String(forms.find((form) => Math.fround(form) === value) ?? value);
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
