// A request as a form and as JSON, each following the other.
import { Refusal } from "./api.js";
import { clearRefusal, field, unreadable } from "./controls.js";
import { button, card, element, fill, muted, notice, setText } from "./dom.js";
import { plain } from "./format.js";
import { isObject, parseExactly, prettify, stringify } from "./json.js";
import { bareName } from "./operators.js";
import { requestFields, sweepFields } from "./try_form.js";
import { hasDynamicDim } from "./try_inputs.js";
import { operatorPicker } from "./try_picker.js";

export class RequestEditor {
  /**
   * @param {Catalog} catalog
   * @param {() => void} submit
   * @param {(op: Operator) => void} chooseOp
   */
  constructor(catalog, submit, chooseOp) {
    this.catalog = catalog;
    /** @type {JsonObject} what the form shows */
    this.request = {};
    /** @type {JsonObject} it outlasts a shape that lacks its -1 while it is retyped */
    this.range = { from: 1, to: 4096 };
    /** Why the JSON cannot be read, or "". Until it can, nothing overwrites it. */
    this.flaw = "";
    this.picker = operatorPicker(catalog.ops, (op) => {
      if (this.mayOverwrite()) {
        chooseOp(op);
      }
      this.picker.show(this.operator()?.name ?? "");
    });
    this.title = element("span");
    this.summary = muted();
    this.remark = element("div", { role: "status" });
    this.fields = element("div", { class: "contents" });
    this.sweep = element("div");
    this.submitButton = element("button", { class: "primary" });
    this.json = element("textarea", { spellcheck: "false", oninput: () => this.followJson() });
    const onsubmit = (/** @type {Event} */ event) => {
      event.preventDefault();
      submit();
    };
    const form = card("Request", this.summary, this.remark, this.fields, this.sweep,
      element("div", {}, this.submitButton));
    form.querySelector("h2")?.replaceChildren(this.title);
    form.addEventListener("input", () => this.followForm());
    this.node = element("form", { class: "editor", novalidate: true, onsubmit }, this.picker.node,
      form, element("div", { class: "card json" }, field("JSON", "", this.json)));
  }

  /**
   * @param {string} text
   * @param {string} [warning]
   */
  load(text, warning) {
    this.json.value = text;
    this.followJson();
    fill(this.remark, warning && notice("warning", warning));
  }

  operator() {
    const typed = bareName(plain(this.request.op));
    return this.catalog.ops.find(({ name }) => bareName(name) === typed);
  }

  /** The request as the JSON has it. Throws a Refusal if that is not a JSON object. */
  parse() {
    try {
      const request = parseExactly(this.json.value.trim());
      if (!isObject(request)) {
        throw new SyntaxError("A request is an object, in braces.");
      }
      return request;
    } catch (error) {
      const { message } = /** @type {SyntaxError} */ (error);
      throw new Refusal({ code: "bad_json", title: "This is not JSON", detail: message });
    }
  }

  /** The JSON as typed, so that the daemon can judge it, but with a range if it needs one. */
  textToSend() {
    const request = this.parse();
    const problem = unreadable(this.node);
    if (problem) {
      throw new Refusal(problem);
    }
    if (hasDynamicDim(request) && !request.sweep) {
      this.followForm();
    }
    return this.json.value.trim();
  }

  /** If not, it tells the user why. */
  mayOverwrite() {
    const discard = () => {
      this.flaw = "";
      this.followForm();
    };
    fill(this.remark, this.flaw && notice("warning",
      element("strong", {}, "Your JSON is kept, but it cannot be read"),
      element("p", {}, `${this.flaw} Until you mend it, the form has no effect.`),
      button("Replace it with the form's request", discard)));
    return !this.flaw;
  }

  followForm() {
    this.request.sweep = hasDynamicDim(this.request) ? this.range : undefined;
    this.showSweep();
    if (this.mayOverwrite()) {
      this.json.value = prettify(parseExactly(stringify(this.request)));
    }
  }

  followJson() {
    clearRefusal(this.node);
    fill(this.remark);
    try {
      this.request = this.parse();
      this.flaw = "";
    } catch (error) {
      // It is half typed. The form keeps the last request that was whole.
      const isEmpty = this.json.value.trim() === "";
      this.flaw = isEmpty ? "" : /** @type {Error} */ (error).message.replace(/\.?$/, ".");
    }
    this.range = isObject(this.request.sweep) ? this.request.sweep : this.range;
    const op = this.operator();
    this.picker.show(op?.name ?? "");
    setText(this.title, op?.name ?? "Request");
    setText(this.summary, op?.summary ?? "");
    fill(this.fields, op && requestFields(op, this.catalog.chips, this.request));
    fill(this.sweep, sweepFields(this.range));
    this.showSweep();
  }

  showSweep() {
    this.sweep.hidden = !this.request.sweep && !hasDynamicDim(this.request);
    setText(this.submitButton, this.sweep.hidden ? "Tile" : "Sweep");
  }
}
