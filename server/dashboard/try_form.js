// The form that an operator's schema gives. Each control changes only its own part of the request,
// so whatever else the JSON holds (outputs, overrides, a name) is kept.
import { field, readList, readNumber, textInput } from "./controls.js";
import { element, muted, select } from "./dom.js";
import { plain } from "./format.js";
import { asList, asObject, isObject } from "./json.js";

/** The schema lists the dtypes of data; inputs that hold indices take these. */
const INDEX_DTYPES = ["int32", "int64"];
const DEFAULT_RANGE = { from: 1, to: 4096 };

/** @param {JsonObject} request */
export const hasDynamicDim = (request) =>
  asList(request.inputs).some((tensor) => asList(asObject(tensor).shape).includes(-1));

/**
 * Gives a request a range exactly if it has a dim of -1.
 * @param {JsonObject} request
 */
export function settleSweep(request) {
  request.sweep = hasDynamicDim(request) ? request.sweep ?? DEFAULT_RANGE : undefined;
}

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
  const control = select({}, options, plain(isObject(platform) ? platform.base : platform));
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

/**
 * @param {JsonObject} request
 * @param {number} index
 * @param {JsonObject | null} tensor
 */
function setInput(request, index, tensor) {
  const inputs = [...asList(request.inputs)];
  inputs[index] = tensor;
  while (inputs.length > 0 && !inputs.at(-1)) {
    inputs.pop();
  }
  request.inputs = Array.from(inputs, (each) => each ?? null);
}

/**
 * @param {Operator} op
 * @param {number} index
 * @param {JsonObject} request
 */
function tensorRow(op, index, request) {
  const port = op.inputs[index];
  const tensor = asObject(asList(request.inputs)[index]);
  const firstDtype = asObject(asList(request.inputs)[0]).dtype;
  const examples = asList(op.example.inputs).flatMap((each) => plain(asObject(each).dtype) || []);
  const dtypes = new Set([...Object.values(op.dtypes).flat(), ...examples, ...INDEX_DTYPES]);
  const controls = {
    shape: textInput(plain(tensor.shape) || (tensor.shape ? "[]" : ""),
      { placeholder: port.optional ? "absent" : "scalar" }),
    dtype: select({}, [...dtypes].map((name) => [name]), plain(tensor.dtype ?? firstDtype)),
    format: textInput(plain(tensor.format), { placeholder: "ND" }),
    const_value: textInput(plain(tensor.const_value)),
  };
  const { shape, dtype, format, const_value: values } = controls;
  const oninput = () => setInput(request, index, port.optional && !shape.value.trim() ? null : {
    ...tensor,
    shape: readList(shape),
    dtype: dtype.value,
    format: format.value.trim() || undefined,
    ...(port.constant && { const_value: readList(values) }),
  });
  for (const [key, control] of Object.entries(controls)) {
    control.dataset.pointer = `/inputs/${index}/${key}`;
    control.ariaLabel = `${port.name} ${key}`;
  }
  return element("div", { class: "tensor", oninput, title: port.meaning },
    element("code", {}, port.name), shape, dtype, format,
    port.constant && [element("span", { class: "muted" }, "its values"), values]);
}

/**
 * @param {Attribute} attr
 * @param {HTMLInputElement | HTMLSelectElement} control
 * @returns {Json | undefined}
 */
function readAttr({ type }, control) {
  const text = control.value.trim();
  if (text === "") {
    control.setCustomValidity("");
    return undefined;
  }
  switch (type) {
    case "bool": return text === "true";
    case "str": return text;
    case "list_int": return readList(control);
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

/** @param {JsonObject} request */
function sweepGroup(request) {
  const range = { ...asObject(request.sweep ?? DEFAULT_RANGE) };
  return group("Sweep the dims of -1", ["from", "to", "step"].map((key) => {
    const control = textInput(plain(range[key]), { placeholder: key === "step" && "1" });
    return field(key, `/sweep/${key}`, bound(control, (text) => {
      range[key] = readNumber(text);
      request.sweep = range;
    }));
  }));
}

/**
 * @param {Operator} op
 * @param {Chip[]} chips
 * @param {JsonObject} request
 */
export function requestFields(op, chips, request) {
  const sweep = element("div", { hidden: !hasDynamicDim(request) }, sweepGroup(request));
  const oninput = () => {
    if (sweep.hidden === hasDynamicDim(request)) {
      sweep.hidden = !sweep.hidden;
      sweep.replaceChildren(sweepGroup(request) || "");
    }
  };
  const hint = muted("To sweep a range of sizes, write -1 in each input that has the dim.");
  const attrs = Array.isArray(request.attrs)
    ? [muted("They are in CANN's list form; edit them in the JSON.")]
    : op.attrs.map((attr) => attrField(attr, request));
  return {
    chipAndPolicy: [op.needs_platform && chipField(op, chips, request), policyField(request)],
    details: [
      op.inputs.length > 0 && element("fieldset", { class: "tensors", oninput },
        element("legend", {}, "Inputs: shape, dtype and format"),
        op.inputs.map((_port, index) => tensorRow(op, index, request)), hint),
      sweep,
      group("Attributes", attrs),
    ],
  };
}
