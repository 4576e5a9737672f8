// An operator's example, moved to another chip.
import { plain } from "./format.js";
import { asList, asObject, isObject } from "./json.js";

/** @param {Json | undefined} platform a name, or an object with overrides */
export const chipNameOf = (platform) => plain(isObject(platform) ? platform.base : platform);

/**
 * A family that lacks the example's dtype gets the first that it has. Its kernel is a plainer one,
 * which may also ignore optional inputs, so those are left out.
 * @param {Operator} op
 * @param {Json | undefined} platform
 * @param {Chip[]} chips
 * @returns {JsonObject}
 */
export function exampleOn(op, platform, chips) {
  const { example, dtypes } = op;
  if (!op.needs_platform || platform === undefined) {
    return example;
  }
  const family = chips.find(({ name }) => name === chipNameOf(platform))?.family;
  const offered = dtypes[family ?? ""];
  const own = plain(asObject(asList(example.inputs)[0]).dtype);
  if (!own || !offered || offered.includes(own)) {
    return { ...example, platform };
  }
  const lastRequired = op.inputs.findLastIndex(({ optional }) => !optional);
  const inputs = asList(example.inputs).slice(0, lastRequired + 1).map((tensor) =>
    (isObject(tensor) && tensor.dtype === own ? { ...tensor, dtype: offered[0] } : tensor));
  return { ...example, platform, inputs };
}
