// The list of operators by group, with its search.
import { field } from "./controls.js";
import { element, fill, muted } from "./dom.js";
import { bareName, byGroup, searchOperators } from "./operators.js";

const VISIBLE_ROWS = 6;

/**
 * @param {Operator[]} ops
 * @param {(op: Operator) => void} choose
 */
export function operatorPicker(ops, choose) {
  let chosen = "";
  const list = element("select", {
    size: VISIBLE_ROWS,
    onchange: () => ops.filter(({ name }) => name === list.value).forEach(choose),
  });
  const search = element("input", {
    type: "search", "aria-label": "Search", placeholder: `Search ${ops.length} operators`,
    oninput: showMatches,
  });
  const nothing = muted();

  function showMatches() {
    const matches = searchOperators(ops, search.value);
    fill(list, byGroup(matches).map(([label, members]) => element("optgroup", { label },
      members.map(({ name, summary }) => element("option", { title: summary }, name)))));
    fill(nothing, matches.length === 0 && "No operator matches.");
    list.value = chosen;
  }

  /** The operator of that very name, else the first with it in its name, else the first. */
  function bestMatch() {
    const matches = searchOperators(ops, search.value);
    const typed = bareName(search.value.trim());
    return matches.find(({ name }) => bareName(name) === typed) ??
      matches.find(({ name }) => bareName(name).includes(typed)) ?? matches[0];
  }

  search.onkeydown = (event) => {
    if (event.key === "Enter") {
      event.preventDefault();
      if (search.value.trim() && bestMatch()) {
        choose(bestMatch());
      }
    }
  };
  showMatches();
  const listField = field("Operator", "/op", list);
  list.before(search, nothing);
  return {
    node: element("div", { class: "card picker" }, listField),
    /** @param {string} name */
    show(name) {
      list.value = chosen = name;
    },
  };
}
