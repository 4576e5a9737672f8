// An operator's example, moved to another chip.
import { plain } from "./format.js";
import { asList, asObject, isObject } from "./json.js";

/** @param {Json | undefined} platform a name, or an object with overrides */
export const chipNameOf = (platform) => plain(isObject(platform) ? platform.base : platform);

/**
 * Where the chip's family lacks the example's dtype, it gets the first that the family has.
 * @param {Operator} op
 * @param {Json | undefined} platform
 * @param {Chip[]} chips
 * @returns {JsonObject}
 */
export function exampleOn({ example, dtypes, needs_platform: needsChip }, platform, chips) {
  if (!needsChip || platform === undefined) {
    return example;
  }
  const family = chips.find(({ name }) => name === chipNameOf(platform))?.family;
  const offered = dtypes[family ?? ""];
  const own = plain(asObject(asList(example.inputs)[0]).dtype);
  if (!own || !offered || offered.includes(own)) {
    return { ...example, platform };
  }
  const inputs = asList(example.inputs).map((tensor) =>
    (isObject(tensor) && tensor.dtype === own ? { ...tensor, dtype: offered[0] } : tensor));
  return { ...example, platform, inputs };
}
