// Finds and groups operators, for the lists of them.

/** As people write a name: "rms_norm", "aclnnRmsNorm" and "npu_rms_norm" are all "rmsnorm". */
export const bareName = (/** @type {string} */ name) =>
  name.toLowerCase().replace(/^(aclnn|(torch_npu\.)?npu_)/, "").replaceAll("_", "");

/**
 * @param {Operator[]} ops
 * @param {string} text each of its words must be in the name, the group or the summary
 */
export function searchOperators(ops, text) {
  const words = text.split(/\s+/).map(bareName);
  return ops.filter(({ name, group, summary }) =>
    words.every((word) => bareName(`${name} ${group} ${summary}`).includes(word)));
}

/**
 * By name, but a group that has most of the operators comes last, where it hides no other.
 * @param {Operator[]} ops
 * @returns {[string, Operator[]][]}
 */
export function byGroup(ops) {
  const names = [...new Set(ops.map(({ group }) => group))].sort();
  const groups = names.map((name) =>
    /** @type {[string, Operator[]]} */ ([name, ops.filter(({ group }) => group === name)]));
  const isLarge = (/** @type {Operator[]} */ members) => Number(members.length > ops.length / 2);
  return groups.sort(([, a], [, b]) => isLarge(a) - isLarge(b));
}
