// Names the numbers of a pasted dump, for the operator and chip of the request above it, or by
// the struct of a pasted header.
import { field, readInteger, readNumber, textInput } from "./controls.js";
import { curlCopier } from "./curl.js";
import { card, element, facts, notice, scroller, select, table } from "./dom.js";
import { count, plain } from "./format.js";
import { fieldList } from "./plan_fields.js";

/**
 * @param {URLSearchParams} query the dump to start with
 * @param {() => void} submit
 */
export function dumpForm(query, submit) {
  const initial = (/** @type {string} */ name) => query.get(name) ?? "";
  const data = element("textarea", { rows: 3, spellcheck: "false" }, initial("dump"));
  const header = element("textarea", {
    rows: 3, spellcheck: "false",
    placeholder: "For any other operator: paste the header that defines its tiling data",
  }, initial("struct"));
  const struct = textInput(initial("struct_name"), { placeholder: "the last one" });
  const key = textInput(initial("key"), { placeholder: "required, unless by header" });
  const offset = textInput(initial("offset"), { placeholder: "0" });
  const encoding = select({}, [["hex", "hex bytes"], ["int32", "int32 words"],
    ["int64", "int64 words"]], initial("encoding") || "hex");
  const compare = element("input", { type: "checkbox", checked: query.has("compare") });
  const onsubmit = (/** @type {Event} */ event) => {
    event.preventDefault();
    submit();
  };
  const node = element("details", { class: "card", open: query.has("encoding") },
    element("summary", {}, "Decode a dump of tiling data"),
    element("form", { class: "stack", onsubmit },
      element("div", { class: "pair" },
        field("Dump", "/tiling_data", data), field("Header", "/struct", header)),
      element("div", { class: "fields" }, field("Tiling key", "/tiling_key", key),
        field("Encoding", "/encoding", encoding), field("Bytes to skip", "/offset", offset),
        field("Struct in the header", "/struct_name", struct)),
      element("div", { class: "toolbar" }, element("button", { class: "primary" }, "Decode"),
        element("label", {}, compare, " Compare with the plan for the request above"))));

  const state = () => ({
    dump: data.value, key: key.value, encoding: encoding.value, offset: offset.value,
    compare: compare.checked ? "1" : "", struct: header.value, struct_name: struct.value,
  });

  /** @param {JsonObject} request */
  const planOf = (request) => ({
    ...(compare.checked ? request : { op: request.op, platform: request.platform }),
    sweep: undefined,
    tiling_key: readNumber(key.value),
  });

  /** @param {JsonObject} request */
  const body = (request) => ({
    ...(header.value.trim()
      ? { struct: header.value, struct_name: struct.value.trim() || undefined } : planOf(request)),
    tiling_data: data.value,
    encoding: encoding.value,
    offset: readInteger(offset.value),
  });
  const followHeader = () => (key.disabled = compare.disabled = header.value.trim() !== "");
  header.oninput = followHeader;
  followHeader();
  return { node, state, body };
}

/** @param {NonNullable<Decoded["differences"]>} differences */
export function comparison(differences) {
  if (differences.length === 0) {
    return notice("good", element("strong", {}, "The dump equals the plan"));
  }
  return notice("warning", element("strong", {}, "The dump differs from the plan"), scroller(table([
    { title: "Field", style: "mono", cell: (each) => each.field },
    { title: "Dumped", style: "mono wrap", cell: (each) => plain(each.dumped) },
    { title: "Planned", style: "mono wrap", cell: (each) => plain(each.planned) },
  ], differences)));
}

/**
 * @param {Decoded} decoded
 * @param {JsonObject} body
 */
export function decodedCard(decoded, body) {
  const curl = curlCopier("v1/decode", body);
  return card("Decoded dump", curl.controls, curl.line,
    facts([["Layout of", decoded.reference], ["Trailing bytes", count(decoded.trailing_bytes)]]),
    decoded.note && notice("warning", decoded.note),
    decoded.differences && comparison(decoded.differences), fieldList(decoded.fields));
}
