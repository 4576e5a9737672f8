// Form controls that know which part of a request they stand for, so that a refusal finds them.
import { element, problemNotice } from "./dom.js";

const NUMBER = /^[-+]?((0|[1-9]\d*)(\.\d*)?|\.\d+)(e[-+]?\d+)?$/i;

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
  return NUMBER.test(word) && Number.isFinite(Number(word)) ? Number(word) : word;
}

/**
 * Takes "8, 64", "8 64", "8x64", "[8,64]", "(8, 64)" and "torch.Size([8, 64])".
 * @param {string} text
 */
export const readList = (text) =>
  text.replace("torch.Size", "").split(/[\s,;×*()[\]，]+|(?<=[\d\s])x(?=[-\d\s])/)
    .flatMap((word) => readNumber(word) ?? []);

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
