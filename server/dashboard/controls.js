// Form controls that know which part of a request they stand for, so that a refusal finds them.
import { element, problemNotice } from "./dom.js";
import { exactInteger, exactNumber } from "./json.js";

const NUMBER = /^[-+]?((0|[1-9]\d*)(\.\d*)?|\.\d+)(e[-+]?\d+)?$/i;
const HEX_NUMBER = /^0x[\da-f]+$/i;
const LIST_OPENING = /^\s*(torch\.Size)?[\s([（［【]*/;
const LIST_CLOSING = /[\s,，)\]）］】]*$/;
const SEPARATOR = /(\s*(?:[,;，；、×*]|(?<=[\d\s])[xX](?=[-\d\s]))\s*|\s+)/;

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
 * Takes "8, 64", "8 64", "8x64", "[8,64]", "（8，64）" and "torch.Size([8, 64])". With mixed
 * separators, as in "64, 17,408", a comma may group digits: that stays text, and marks the control.
 * @param {HTMLInputElement | HTMLSelectElement} control
 */
export function readList(control) {
  const parts = control.value.replace(LIST_OPENING, "").replace(LIST_CLOSING, "").split(SEPARATOR);
  const separators = new Set(parts.filter((_part, index) => index % 2 === 1).map(kindOfSeparator));
  const isMixed = separators.size > 1;
  control.setCustomValidity(isMixed
    ? `"${control.value}" mixes its separators. Use one kind, and none within a number.` : "");
  return isMixed ? control.value
    : parts.filter((_part, index) => index % 2 === 0).flatMap((word) => readNumber(word) ?? []);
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
    title: "This list is ambiguous",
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
 * Shows a problem at the control that its pointer names or lies within. A pointer to a whole
 * tensor or range leads to its first control, and any other to the control for the whole request.
 * @param {HTMLElement} root
 * @param {Problem} problem
 */
export function showRefusal(root, problem) {
  const pointer = problem.pointer ?? "";
  const controls = /** @type {HTMLElement[]} */ ([...root.querySelectorAll("[data-pointer]")]);
  const parts = controls.filter((each) => each.dataset.pointer && each.checkVisibility());
  const control = parts.find(({ dataset }) => `${pointer}/`.startsWith(`${dataset.pointer}/`)) ??
    parts.find(({ dataset }) => /^\/(inputs\/\d+|sweep)$/.test(pointer) &&
      dataset.pointer?.startsWith(`${pointer}/`)) ??
    controls.find(({ dataset }) => dataset.pointer === "");
  const message = Object.assign(problemNotice(problem), { id: "refusal", role: "alert" });
  control?.closest(".field, .tensor")?.after(message);
  control?.setAttribute("aria-invalid", "true");
  control?.setAttribute("aria-describedby", message.id);
  control?.focus();
}
