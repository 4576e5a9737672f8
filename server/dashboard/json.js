// Reads, writes and edits JSON. What a user typed may have any structure, so nothing is assumed.

/**
 * An integer with all its digits: a bigint beyond 2^53.
 * @param {string} digits decimal, or hex after "0x"
 * @returns {Integer}
 */
export const exactInteger = (digits) =>
  (Number.isSafeInteger(Number(digits)) ? Number(digits) : BigInt(digits));

/**
 * @param {string} text a number as JSON writes it
 * @returns {Integer}
 */
export function exactNumber(text) {
  const digits = /^([-+]?\d+)(\.0*)?$/.exec(text)?.[1];
  return digits === undefined ? Number(text) : exactInteger(digits);
}

/** @param {string} text */
export function parseExactly(text) {
  return JSON.parse(text, (_key, value, /** @type {{source: string}=} */ context = undefined) => {
    if (typeof value !== "number" || Math.abs(value) <= Number.MAX_SAFE_INTEGER) {
      return value;
    }
    if (context === undefined) {
      throw new Error("This browser would round a number beyond 2^53. Use a newer one.");
    }
    return exactNumber(context.source);
  });
}

/** @param {Json | undefined} value */
export const stringify = (value) =>
  JSON.stringify(value, (_key, each) =>
    (typeof each === "bigint" ? JSON.rawJSON(String(each)) : each));

/**
 * @param {Json | undefined} value
 * @returns {value is JsonObject}
 */
export const isObject = (value) =>
  typeof value === "object" && value !== null && !Array.isArray(value);

/** @param {Json | undefined} value */
export const asObject = (value) => (isObject(value) ? value : {});

/** @param {Json | undefined} value */
export const asList = (value) => (Array.isArray(value) ? value : []);

/**
 * A member of the request on each line, and likewise a tensor or an attribute.
 * @param {Json | undefined} value
 * @returns {string}
 */
export function prettify(value, indent = "") {
  const isTensorList = Array.isArray(value) && value.some(isObject);
  const hasMembers = isObject(value) && Object.keys(value).length > 0;
  if (indent.length > 2 || !(isTensorList || hasMembers)) {
    return stringify(value);
  }
  const inner = `${indent}  `;
  const lines = Object.entries(value)
    .filter(([, each]) => each !== undefined)
    .map(([key, each]) =>
      inner + (hasMembers ? `${stringify(key)}: ` : "") + prettify(each, inner));
  const [open, close] = hasMembers ? "{}" : "[]";
  return `${open}\n${lines.join(",\n")}\n${indent}${close}`;
}

/**
 * Nested fields under dotted names, as `explain.layout` has them: "stages[2].rows".
 * @param {JsonObject} fields
 * @returns {[string, Json | undefined][]}
 */
export const flatten = (fields, prefix = "") =>
  Object.entries(fields).flatMap(([name, value]) => {
    if (Array.isArray(value) && value.some(isObject)) {
      return value.flatMap((item, index) => flatten(asObject(item), `${prefix}${name}[${index}].`));
    }
    return isObject(value) ? flatten(value, `${prefix}${name}.`) : [[prefix + name, value]];
  });
