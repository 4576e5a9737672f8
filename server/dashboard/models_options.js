// The options of a report, as controls. Those of a config come from the daemon's OpenAPI document.
import { get } from "./api.js";
import { field, readInteger, textInput } from "./controls.js";
import { element, select } from "./dom.js";
import { plain } from "./format.js";
import { KINDS } from "./models_file.js";

/** /v1/model takes no others. */
const MODEL_FAMILIES = ["Ascend910B", "Ascend910_93"];

/** @type {Parameter[] | undefined} */
let modelParameters;

/**
 * Those that a kind of file has beside the chip.
 * @param {import("./models_file.js").Kind} kind
 * @param {AbortSignal} signal
 */
export async function parametersOf(kind, signal) {
  if (kind !== "model") {
    return [];
  }
  modelParameters ??= (await get("openapi.json", signal)).paths["/v1/model"].post.parameters;
  return modelParameters?.filter(({ name }) => name !== "platform") ?? [];
}

/**
 * @param {Parameter} parameter
 * @param {string} value
 */
function controlFor({ schema }, value) {
  const unset = schema.default === undefined ? "(default)" : `(${plain(schema.default)})`;
  const choices = schema.type === "boolean" ? ["true", "false"] : schema.enum;
  return choices ? select({}, [["", unset], ...choices.map((choice) => [choice])], value)
    : textInput(value, { placeholder: unset, inputmode: "numeric" });
}

/**
 * @param {import("./models_file.js").Kind} kind
 * @param {Chip[]} chips
 */
function chipOptions(kind, chips) {
  const fitting = chips.filter(({ family }) => kind !== "model" || MODEL_FAMILIES.includes(family));
  return [...(kind === "model" ? [] : [["", "as the file suggests"]]),
    ...fitting.map(({ name }) => [name])];
}

/**
 * @param {import("./models_file.js").Kind} kind
 * @param {Parameter[]} parameters
 * @param {Chip[]} chips
 * @param {Record<string, string>} state
 * @param {(name: string, value: string) => void} change
 */
export function optionFields(kind, parameters, chips, state, change) {
  /** @type {(name: string, label: string, control: HTMLInputElement | HTMLSelectElement,
   *      hint?: string) => Node} */
  function option(name, label, control, hint) {
    control.onchange = () => change(name, plain(readInteger(control.value)));
    return field(label, `/${name}`, control, hint);
  }
  return element("div", { class: "options" },
    option("kind", "Read as", select({}, Object.entries(KINDS), kind)),
    option("platform", "Chip", select({}, chipOptions(kind, chips), state.platform ?? "")),
    parameters.map((parameter) => option(parameter.name, parameter.name,
      controlFor(parameter, state[parameter.name] ?? ""), parameter.description)));
}
