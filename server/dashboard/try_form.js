// The form that an operator's schema gives. Each control changes only its own part of the request,
// so whatever else the JSON holds (outputs, overrides, a name) is kept.
import { field, readInteger, readNumber, readValues, textInput } from "./controls.js";
import { element, muted, select } from "./dom.js";
import { plain } from "./format.js";
import { asObject, isObject } from "./json.js";
import { chipNameOf } from "./try_examples.js";
import { inputFields } from "./try_inputs.js";

/**
 * @template {HTMLInputElement | HTMLSelectElement} Control
 * @param {Control} control
 * @param {(text: string) => void} write
 */
function bound(control, write) {
  control.addEventListener("input", () => write(control.value));
  return control;
}

/**
 * @param {string} legend
 * @param {import("./dom.js").Child[]} children
 */
const group = (legend, children) => children.length > 0 &&
  element("fieldset", { class: "fields" }, element("legend", {}, legend), children);

/**
 * @param {Operator} op
 * @param {Chip[]} chips
 * @param {JsonObject} request
 */
function chipField(op, chips, request) {
  const { platform } = request;
  const options = chips.map(({ name, ops }) =>
    [name, ops.includes(op.name) ? name : `${name} (no tiling)`]);
  const control = select({}, options, chipNameOf(platform));
  return field("Chip", "/platform", bound(control, (name) => {
    request.platform = isObject(platform) ? { ...platform, base: name } : name;
  }));
}

/** @param {JsonObject} request */
function policyField(request) {
  const options = [["", "default"], ["repair"], ["safe"], ["reference"]];
  const control = select({}, options, plain(request.policy));
  return field("Policy", "/policy", bound(control, (policy) => {
    request.policy = policy || undefined;
  }), "repair, the default for Tile: a plan with findings is replaced. safe: so is one that is " +
    "beyond the audit. reference, the default for Sweep and Decode: the vendor's plan");
}

/** @param {string} word */
const readBoolean = (word) =>
  (/^(true|1)$/i.test(word) || (/^(false|0)$/i.test(word) ? false : word));

/**
 * @param {Attribute} attr
 * @param {HTMLInputElement | HTMLSelectElement} control
 * @returns {Json | undefined}
 */
function readAttr({ type }, control) {
  const text = control.value.trim();
  control.setCustomValidity("");
  if (text === "") {
    return undefined;
  }
  switch (type) {
    case "bool": return text === "true";
    case "str": return text;
    case "int": return readInteger(text);
    case "list_int": return readValues(control);
    case "list_bool": return readValues(control, readBoolean);
    default: return readNumber(text);
  }
}

/**
 * @param {Attribute} attr
 * @param {JsonObject} request
 */
function attrField(attr, request) {
  const labelOf = (/** @type {Json} */ value) => {
    const label = attr.labels?.[attr.values?.findIndex((each) => each === value) ?? -1];
    return label ? `${label} (${plain(value)})` : plain(value);
  };
  const byDefault = attr.derived_default ?? labelOf(attr.default);
  const unset = attr.required ? "required" : `default${byDefault && ": "}${byDefault}`;
  const values = attr.type === "bool" ? [true, false] : attr.values;
  const text = plain(asObject(request.attrs)[attr.name]);
  const control = values
    ? select({}, [["", unset], ...values.map((value) => [plain(value), labelOf(value)])], text)
    : textInput(text, { placeholder: unset });
  return field(attr.name, `/attrs/${attr.name}`, bound(control, () => {
    request.attrs = { ...asObject(request.attrs), [attr.name]: readAttr(attr, control) };
  }), `${attr.meaning} (${unset})`);
}

/** @param {JsonObject} range */
export const sweepFields = (range) =>
  group("Sweep the dims of -1", ["from", "to", "step"].map((key) => {
    const control = textInput(plain(range[key]), { placeholder: key === "step" && "1" });
    return field(key, `/sweep/${key}`, bound(control, (text) => {
      range[key] = readInteger(text);
    }));
  }));

/**
 * @param {Operator} op
 * @param {Chip[]} chips
 * @param {JsonObject} request
 */
export const requestFields = (op, chips, request) => [
  element("div", { class: "fields target" },
    op.needs_platform && chipField(op, chips, request), policyField(request)),
  inputFields(op.inputs, request),
  group("Attributes", Array.isArray(request.attrs)
    ? [muted("They are in CANN's list form; edit them in the JSON.")]
    : op.attrs.map((attr) => attrField(attr, request))),
];
