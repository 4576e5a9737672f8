// The daemon's public API, as the views use it.
import { send } from "./connection.js";
import { notice, problemNotice } from "./dom.js";
import { parseExactly, stringify } from "./json.js";

export class Refusal extends Error {
  /** @param {Problem} problem */
  constructor(problem) {
    super(problem.detail);
    this.problem = problem;
  }
}

/** @param {unknown} error */
export const errorNotice = (error) =>
  error instanceof Refusal
    ? problemNotice(error.problem)
    : notice("bad", /** @type {Error} */ (error).message);

/**
 * @param {string} path
 * @param {import("./connection.js").Options} options
 * @param {string} [expectedType] for text that is passed on unread
 */
export async function fetchText(path, options = {}, expectedType = "") {
  const { ok, status, type, text } = await send(path, options);
  if (!ok) {
    const isProblem = text.startsWith(`{"status":`); // a proxy's errors are not
    throw isProblem ? new Refusal(JSON.parse(text)) : new Error(`HTTP ${status}`);
  }
  if (!type.startsWith(expectedType)) {
    throw new Error(`Another server answered, with ${type || "no type"} for ${expectedType}.`);
  }
  return text;
}

/**
 * @param {string} path
 * @param {AbortSignal} [signal]
 */
export const get = async (path, signal) => parseExactly(await fetchText(path, { signal }));

/**
 * @param {string} path
 * @param {string} body
 * @param {AbortSignal} signal
 */
export const post = async (path, body, signal) =>
  parseExactly(await fetchText(path, { method: "POST", body, signal }));

/**
 * Tiles requests, which puts them into the cache. Throws the first refusal.
 * @param {string[]} requests each valid JSON
 * @param {AbortSignal} signal
 */
export async function tile(requests, signal) {
  /** @type {{results: (Problem | {})[]}} */
  const { results } = await post("v1/batch", `{"requests":[${requests.join(",")}]}`, signal);
  const problem = results.find((result) => "code" in result);
  if (problem) {
    throw new Refusal(problem);
  }
}

/**
 * @param {JsonObject} request
 * @param {AbortSignal} signal
 * @returns {Promise<Plan>}
 */
export const explain = (request, signal) => post("v1/explain", stringify(request), signal);

/** @type {Catalog | undefined} */
let catalog;

/**
 * The operators' schemas and the chips, which stay the same while a daemon runs.
 * @param {AbortSignal} signal
 */
export async function loadCatalog(signal) {
  if (catalog === undefined) {
    /** @type {[{ops: Operator[]}, {platforms: Chip[]}]} */
    const [{ ops }, { platforms }] =
      await Promise.all([get("v1/ops?schemas=true", signal), get("v1/platforms", signal)]);
    catalog = { ops, chips: platforms };
  }
  return catalog;
}
