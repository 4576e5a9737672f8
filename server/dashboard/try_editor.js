// A request as a form and as JSON, each following the other.
import { Refusal } from "./api.js";
import { clearRefusal, field, unreadable } from "./controls.js";
import { card, element, fill, muted, select, setText } from "./dom.js";
import { plain } from "./format.js";
import { asObject, parseExactly, prettify, stringify } from "./json.js";
import { hasDynamicDim, requestFields, settleSweep } from "./try_form.js";

export class RequestEditor {
  /**
   * @param {Catalog} catalog
   * @param {() => void} submit
   * @param {(op: Operator) => void} chooseOp
   */
  constructor(catalog, submit, chooseOp) {
    this.catalog = catalog;
    /** @type {JsonObject} */
    this.request = {};
    this.opSelect = select({
      onchange: () => chooseOp(catalog.ops[this.opSelect.selectedIndex]),
    }, catalog.ops.map(({ name }) => [name]), catalog.ops[0].name);
    this.summary = muted();
    this.chipAndPolicy = element("div", { class: "contents" });
    this.details = element("div", { class: "contents" });
    this.submitButton = element("button", { class: "primary" });
    this.json = element("textarea", { spellcheck: "false", oninput: () => this.followJson() });
    const onsubmit = (/** @type {Event} */ event) => {
      event.preventDefault();
      submit();
    };
    const form = card("Request", this.summary,
      element("div", { class: "fields target" },
        field("Operator", "/op", this.opSelect), this.chipAndPolicy),
      this.details, element("div", {}, this.submitButton));
    form.addEventListener("input", () => this.followForm());
    this.node = element("form", { class: "editor", novalidate: true, onsubmit }, form,
      element("div", { class: "card json" }, field("JSON", "", this.json)));
  }

  /** @param {string} text */
  load(text) {
    this.json.value = text;
    this.followJson();
  }

  /** The request as the JSON has it. Throws a Refusal if that is not JSON. */
  parse() {
    try {
      return asObject(parseExactly(this.json.value.trim()));
    } catch (error) {
      const { message } = /** @type {SyntaxError} */ (error);
      throw new Refusal({ code: "bad_json", title: "This is not JSON", detail: message });
    }
  }

  /** The JSON as typed, so that the daemon can judge it, but with a range if it needs one. */
  textToSend() {
    const problem = unreadable(this.node);
    if (problem) {
      throw new Refusal(problem);
    }
    const request = this.parse();
    if (hasDynamicDim(request) && !request.sweep) {
      this.followForm();
    }
    return this.json.value.trim();
  }

  followForm() {
    settleSweep(this.request);
    this.json.value = prettify(parseExactly(stringify(this.request)));
    this.labelSubmitButton();
  }

  followJson() {
    clearRefusal(this.node);
    try {
      this.request = this.parse();
    } catch {
      // It is half typed. The form keeps the last request that was whole.
    }
    const name = plain(this.request.op).toLowerCase().replace(/^aclnn/, "");
    const op = this.catalog.ops.find((each) => each.name.toLowerCase() === name);
    const fields = op && requestFields(op, this.catalog.chips, this.request);
    this.opSelect.value = op?.name ?? "";
    this.node.classList.toggle("without-kernel", op?.launches_kernel === false);
    setText(this.summary, op?.summary ?? "");
    fill(this.chipAndPolicy, fields?.chipAndPolicy);
    fill(this.details, fields?.details);
    this.labelSubmitButton();
  }

  labelSubmitButton() {
    const isSweep = this.request.sweep || hasDynamicDim(this.request);
    setText(this.submitButton, isSweep ? "Sweep" : "Tile");
  }
}
