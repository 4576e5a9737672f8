// Form controls that know which part of a request they stand for, so that a refusal finds them.
import { element, problemNotice } from "./dom.js";
import { plain } from "./format.js";
import { exactInteger, exactNumber } from "./json.js";

const NUMBER = /^[-+]?((0|[1-9]\d*)(\.\d*)?|\.\d+)(e[-+]?\d+)?$/i;
const HEX_NUMBER = /^0x[\da-f]+$/i;
const GROUPED_DIGITS = /^\s*[-−]?[1-9]\d{0,2}([,，_\s]\d{3})+\s*$/;
const LIST_OPENING = /^\s*(torch\.Size)?[\s([（［【]*/;
const LIST_CLOSING = /[\s,，)\]）］】]*$/;
const SEPARATOR = /(\s*(?:[,;，；、×*]|(?<=[\d\s])[xX](?=[-\d\s]))\s*|\s+)/;
const VALUE_SEPARATOR = /(\s*[,;，；、]\s*|\s+)/;
const REPEAT = /^([^*]+)\*([1-9]\d*)$/;
const LEAST_REPEAT = 4;
const MOST_VALUES = 65536;

/**
 * Blanks tell kinds apart only after a comma, where digits that it groups have none.
 * @param {string} separator
 */
const kindOfSeparator = (separator) => separator.trim() + (/[,，]\s/.test(separator) ? " " : "");

/**
 * What is not a number stays text, which the daemon refuses in its own words. So does "096", lest
 * "4,096" pass for two dims.
 * @param {string} text
 */
export function readNumber(text) {
  const word = text.trim().replace("−", "-");
  if (word === "") {
    return undefined;
  }
  if (HEX_NUMBER.test(word)) {
    return exactInteger(word);
  }
  return NUMBER.test(word) && Number.isFinite(Number(word)) ? exactNumber(word) : word;
}

/**
 * Also takes "32,768", as the page prints it. In a float or a list, that could mean something else.
 * @param {string} text
 */
export const readInteger = (text) =>
  readNumber(GROUPED_DIGITS.test(text) ? text.replace(/[,，_\s]/g, "") : text);

/**
 * With mixed separators, as in "64, 17,408", a comma may group digits: that marks the control.
 * @param {HTMLInputElement | HTMLSelectElement} control
 * @param {string} text
 * @param {RegExp} separator
 */
function splitList(control, text, separator) {
  const parts = text.replace(LIST_OPENING, "").replace(LIST_CLOSING, "").split(separator);
  if (new Set(parts.filter((_part, index) => index % 2 === 1).map(kindOfSeparator)).size > 1) {
    control.setCustomValidity(
      `"${text.trim()}" mixes its separators. Use one kind, and none within a number.`);
    return undefined;
  }
  return parts.filter((word, index) => index % 2 === 0 && word !== "");
}

/**
 * Takes "8, 64", "8 64", "8x64", "[8,64]", "（8，64）" and "torch.Size([8, 64])". What cannot be
 * read stays text, and marks the control.
 * @param {HTMLInputElement | HTMLSelectElement} control
 */
export const readDims = (control, text = control.value) =>
  splitList(control, text, SEPARATOR)?.flatMap((word) => readNumber(word) ?? []) ?? text;

/**
 * Like readDims, but "7*3" stands for 7, 7, 7.
 * @param {HTMLInputElement | HTMLSelectElement} control
 * @param {(word: string) => Json | undefined} readItem
 * @returns {Json}
 */
export function readValues(control, readItem = readNumber) {
  const text = control.value.replace(/\s*\*\s*/g, "*");
  const runs = splitList(control, text, VALUE_SEPARATOR)?.map((word) => {
    const [, item = word, copies = 1] = REPEAT.exec(word) ?? [];
    return { item: readItem(item), copies: Number(copies) };
  });
  if (runs && runs.reduce((total, { copies }) => total + copies, 0) > MOST_VALUES) {
    control.setCustomValidity(`This stands for more than ${MOST_VALUES} values.`);
    return text;
  }
  return runs?.flatMap(({ item, copies }) => Array(copies).fill(item)) ?? text;
}

/**
 * The reverse of readValues.
 * @param {Json[]} values
 */
export function withRepeats(values) {
  const starts = [...values.keys()].filter((index) => values[index] !== values[index - 1]);
  return starts.map((start, run) => {
    const copies = values.slice(start, starts[run + 1]);
    return copies.length < LEAST_REPEAT ? plain(copies) : `${plain(copies[0])}*${copies.length}`;
  }).join(", ");
}

/**
 * The problem of the first control whose text cannot be read.
 * @param {HTMLElement} root
 * @returns {Problem | undefined}
 */
export function unreadable(root) {
  const control = [...root.querySelectorAll("input")].find(({ validity }) => !validity.valid);
  return control && {
    code: "bad_request",
    title: "This list cannot be read",
    detail: control.validationMessage,
    pointer: control.dataset.pointer,
  };
}

/**
 * @param {string} value
 * @param {import("./dom.js").Attributes} attributes
 */
export const textInput = (value, attributes = {}) => element("input",
  { value, autocomplete: "off", autocapitalize: "off", spellcheck: "false", ...attributes });

/**
 * @param {string} label
 * @param {string} pointer the JSON Pointer of what the control sets
 * @param {HTMLElement} control
 * @param {string} [hint]
 */
export function field(label, pointer, control, hint) {
  control.dataset.pointer = pointer;
  control.id = `field${pointer}`;
  return element("div", { class: "field", title: hint },
    element("label", { for: control.id }, label), control);
}

/** @param {HTMLElement} root */
export function clearRefusal(root) {
  root.querySelector("#refusal")?.remove();
  const control = root.querySelector("[aria-invalid]");
  control?.removeAttribute("aria-invalid");
  control?.removeAttribute("aria-describedby");
}

/**
 * Shows a problem at the control that its pointer names or lies within. Any other part of a
 * tensor or range leads to its first control, and the rest to the control for the whole request.
 * @param {HTMLElement} root
 * @param {Problem} problem
 */
export function showRefusal(root, problem) {
  // The members of a list share a row.
  const pointer = (problem.pointer ?? "").replace(/^(\/inputs\/\w+)\/\d+/, "$1");
  const whole = /^\/(inputs\/\w+|sweep)/.exec(pointer)?.[0];
  const controls = /** @type {HTMLElement[]} */ ([...root.querySelectorAll("[data-pointer]")]);
  const parts = controls.filter((each) => each.dataset.pointer && each.checkVisibility());
  const control = parts.find(({ dataset }) => `${pointer}/`.startsWith(`${dataset.pointer}/`)) ??
    parts.find(({ dataset }) => whole && dataset.pointer?.startsWith(`${whole}/`)) ??
    controls.find(({ dataset }) => dataset.pointer === "");
  const message = Object.assign(problemNotice(problem), { id: "refusal", role: "alert" });
  control?.closest(".field, .tensor")?.after(message);
  control?.setAttribute("aria-invalid", "true");
  control?.setAttribute("aria-describedby", message.id);
  control?.focus();
}
