// The inputs of a request, a row for each. An optional one has a row only once it is wanted.
import { readDims, readValues, textInput, withRepeats } from "./controls.js";
import { button, element, fill, muted, select } from "./dom.js";
import { plain } from "./format.js";
import { asList, isObject } from "./json.js";

/** It stores [..., rows, columns] as [..., columns / width, rows / 16, 16, width]. */
const NZ = { name: "FRACTAL_NZ", rows: 16, rowBits: 256, leastStoredRank: 4 };

/** The tensors of an input: none, one, or the members of a list. */
const membersOf = (/** @type {Json | undefined} */ entry) => [entry].flat().filter(isObject);

/** Inputs are a list by position, or an object by name. */
export const entriesOf = (/** @type {Json | undefined} */ inputs) =>
  (isObject(inputs) ? Object.values(inputs) : asList(inputs));

/** @param {JsonObject} request */
export const hasDynamicDim = (request) =>
  entriesOf(request.inputs).flatMap(membersOf).some(({ shape }) => asList(shape).includes(-1));

/** @type {(request: JsonObject, port: Port, index: number) => Json | undefined} */
const inputOf = ({ inputs }, { name }, index) =>
  (isObject(inputs) ? inputs[name] : asList(inputs)[index]);

/** @type {(request: JsonObject, port: Port, index: number, entry: Json | undefined) => void} */
function setInput(request, { name }, index, entry) {
  if (isObject(request.inputs)) {
    request.inputs = { ...request.inputs, [name]: entry };
    return;
  }
  const inputs = [...asList(request.inputs)];
  inputs[index] = entry ?? null;
  while (inputs.length > 0 && !inputs.at(-1)) {
    inputs.pop();
  }
  request.inputs = Array.from(inputs, (each) => each ?? null);
}

/** @type {(port: Port, tensor: JsonObject) => boolean} */
const isNzWeight = (port, { format }) => port.reads_ori_shape && format === NZ.name;

/**
 * No stored shape has 2 or 3 dims, so such a shape is the logical one, and moves to ori_shape.
 * @param {JsonObject} tensor
 * @param {HTMLInputElement} control
 * @returns {JsonObject}
 */
function storedInFractals(tensor, control) {
  const dims = asList(tensor.shape);
  const width = NZ.rowBits / Number(/\d+/.exec(plain(tensor.dtype))?.[0]);
  if (dims.length < 2 || dims.length >= NZ.leastStoredRank || !width ||
    !dims.every(Number.isInteger)) {
    return { ...tensor, ori_shape: undefined };
  }
  if (dims.includes(-1)) {
    control.setCustomValidity("The logical shape of an NZ weight must be known. To sweep it, " +
      "give the shape as it is stored.");
    return { ...tensor, ori_shape: undefined };
  }
  const [rows, columns] = dims.slice(-2).map(Number);
  const fractals = [Math.ceil(columns / width), Math.ceil(rows / NZ.rows), NZ.rows, width];
  return { ...tensor, shape: [...dims.slice(0, -2), ...fractals], ori_shape: dims };
}

/**
 * The text of a row's first control: a constant's values, or each member's shape.
 * @param {Port} port
 * @param {JsonObject[]} members
 */
const typedForm = (port, members) => members.map((tensor) => (port.constant
  ? withRepeats(asList(tensor.const_value))
  : plain((isNzWeight(port, tensor) && tensor.ori_shape) || tensor.shape)) || "[]").join(" + ");

/**
 * @param {Port} port
 * @param {HTMLInputElement} control
 * @param {(index: number) => JsonObject} memberAt all but its shape
 * @returns {JsonObject[]}
 */
function readMembers(port, control, memberAt) {
  control.setCustomValidity("");
  if (port.constant) {
    const values = readValues(control);
    return [{ ...memberAt(0), shape: [asList(values).length], const_value: values }];
  }
  return (port.list ? control.value.split("+") : [control.value]).map((text, index) => {
    const tensor = { ...memberAt(index), shape: readDims(control, text) };
    return isNzWeight(port, tensor) ? storedInFractals(tensor, control) : tensor;
  });
}

/**
 * @param {Port} port
 * @param {JsonObject} request
 */
function usualDtype({ dtypes, constant }, request) {
  const usual = constant ? "int64" : plain(entriesOf(request.inputs).flatMap(membersOf)[0]?.dtype);
  return dtypes.includes(usual) || dtypes.length === 0 ? usual : dtypes[0];
}

/** @param {Port} port */
const placeholderOf = ({ constant, list, optional }) => (constant && "values, such as 7*3, 9") ||
  (optional && "absent") || (list ? "shapes, joined by +" : "scalar");

/**
 * @param {Port} port
 * @param {number} index
 * @param {JsonObject} request
 * @param {() => void} remove
 */
function inputRow(port, index, request, remove) {
  const entry = inputOf(request, port, index);
  const members = membersOf(entry);
  const options = (/** @type {string[]} */ names) => names.map((name) => [name]);
  const first = {
    dtype: plain(members[0]?.dtype) || usualDtype(port, request),
    format: plain(members[0]?.format) || "ND",
  };
  const text = textInput(typedForm(port, members), { placeholder: placeholderOf(port) });
  const dtype = select({}, options(port.dtypes), first.dtype);
  const format = select({}, options(port.formats), first.format);

  /** What the row has not changed stays as the JSON had it, even where a list's members differ. */
  function memberAt(/** @type {number} */ place) {
    /** @type {JsonObject} */
    const tensor = { shape: [], dtype: first.dtype, ...(members[place] ?? members[0]) };
    const isRetyped = text.value !== text.defaultValue;
    return {
      ...tensor,
      ...(dtype.value !== first.dtype && { dtype: dtype.value }),
      ...(format.value !== first.format && { format: format.value, ori_shape: undefined }),
      ...(port.reads_ori_shape && isRetyped && { ori_shape: undefined }),
    };
  }

  function oninput() {
    const tensors = readMembers(port, text, memberAt);
    const typed = Array.isArray(entry) || tensors.length > 1 ? tensors : tensors[0];
    setInput(request, port, index, port.optional && !text.value.trim() ? undefined : typed);
  }

  const place = `/inputs/${isObject(request.inputs) ? port.name : index}`;
  const controls = { [port.constant ? "const_value" : "shape"]: text, dtype, format };
  for (const [key, control] of Object.entries(controls)) {
    control.dataset.pointer = `${place}/${key}`;
    control.ariaLabel = `${port.name} ${key === "const_value" ? "values" : key}`;
  }
  return element("div", { class: "tensor", oninput, title: port.meaning },
    element("code", {}, port.name, port.constant && muted(" =")), text, dtype, format,
    port.optional && button("✕", remove, { "aria-label": `Remove ${port.name}`, class: "quiet" }));
}

/** @param {Port[]} ports */
const hintFor = (ports) => muted(
  "To sweep a range of sizes, write -1 in each input that has the dim.",
  ports.some(({ list }) => list) && " Join the shapes of a list with +.",
  ports.some((port) => port.reads_ori_shape && port.formats.includes(NZ.name)) &&
    ` A ${NZ.name} weight takes its logical shape.`,
  ports.some(({ constant }) => constant) && " An input with = takes values; 7*3 is 7, 7, 7.");

/**
 * Like any control, it sends "input" after it has changed the request.
 * @param {Port[]} ports
 * @param {JsonObject} request
 */
export function inputFields(ports, request) {
  const slots = ports.map(() => element("div", { class: "contents" }));
  const adder = element("select", { "aria-label": "Add an input", oninput: () => {
    const index = Number(adder.value);
    add(index);
    offerTheRest();
    slots[index].querySelector("input")?.focus();
  } });

  function offerTheRest() {
    fill(adder, element("option", { value: "" }, "Add an input…"), ports.map((port, index) =>
      !slots[index].hasChildNodes() &&
        element("option", { value: index, title: port.meaning }, port.name)));
    adder.hidden = adder.length === 1;
  }

  /** @param {number} index */
  function add(index) {
    fill(slots[index], inputRow(ports[index], index, request, () => {
      setInput(request, ports[index], index, undefined);
      fill(slots[index]);
      offerTheRest();
      slots[index].dispatchEvent(new Event("input", { bubbles: true }));
      adder.focus();
    }));
  }

  ports.forEach((port, index) => (!port.optional || inputOf(request, port, index)) && add(index));
  offerTheRest();
  return ports.length > 0 && element("fieldset", { class: "tensors" },
    element("legend", {}, "Inputs: shape, dtype and format"), slots, adder, hintFor(ports));
}
