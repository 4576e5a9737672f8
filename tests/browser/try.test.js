import assert from "node:assert/strict";
import { eventually, eventuallyReads, OVERRUN, quant, suite, viewOf } from "./harness.js";

const json = async (page) => JSON.parse(await page.getByLabel("JSON").inputValue());
const press = (page, name) => page.getByRole("button", { name, exact: true }).click();

/** The text of the refusal that describes a control, which must also have the focus. */
async function refusalAt(page, label) {
  const control = page.getByLabel(label, { exact: true })
    .and(page.locator("[aria-invalid=true]:focus"));
  return page.locator(`#${await control.getAttribute("aria-describedby")}`).innerText();
}

suite("The Try view", (test) => {
  test("tiles every operator's example", async ({ daemon, page, open }) => {
    await open("#/try");
    for (const { name } of (await daemon.call("/v1/ops")).ops) {
      const { example } = await daemon.call(`/v1/ops/${name}`);
      const { explain } = await daemon.call("/v1/explain", example);
      await page.getByLabel("Operator").selectOption(name);
      assert.deepEqual(await json(page), example);
      await page.locator(".editor input:visible").first().press("Enter");
      assert.equal(await page.locator(".summary").textContent(), explain.summary);
      assert.equal(await page.locator(".memory").count(), explain.memory.length);
      assert.equal((await daemon.call("/v1/cache")).items[0].op, name);
      assert.equal(await page.getByText("Decode a dump").isVisible(), "layout" in explain);
    }
  });

  test("keeps the form and the JSON in step", async ({ page, open }) => {
    await open("#/try");
    const platform = { base: "Ascend910B2", vector_cores: 8 };
    await page.getByLabel("JSON").fill(JSON.stringify({ ...quant(3, 64, platform), name: "kept" }));
    assert.equal(await page.getByLabel("x shape").inputValue(), "3, 64");
    for (const [rows, typed] of
      ["0 64", "1x64", " [2,64] ", "(3, 64,)", "torch.Size([4, 64])", "5.0 × 64"].entries()) {
      await page.getByLabel("x shape").fill(typed);
      assert.deepEqual((await json(page)).inputs[0].shape, [rows, 64]);
    }
    await page.getByLabel("Chip").selectOption("Ascend910B3");
    await page.getByLabel("offset shape").fill("64");
    await page.getByLabel("offset shape").fill("");
    await page.getByLabel("sqrt_mode").selectOption("true");
    await page.getByLabel("dst_type").selectOption("int4 (29)");
    await page.getByLabel("axis").fill("-1");
    assert.deepEqual(await json(page), {
      ...quant(5, 64, { ...platform, base: "Ascend910B3" }),
      name: "kept",
      attrs: { sqrt_mode: true, dst_type: 29, axis: -1 },
    });
  });

  test("shows a refusal at the input that it names", async ({ page, open }) => {
    await open("#/try?op=AscendQuantV2");
    for (const [label, typed, expected] of [
      ["scale shape", "77", /scale_dim_mismatch[^]*77/],
      ["x shape", "4,096", /"096"/],
      ["x format", "<i>ND</i>", /<i>ND<\/i>/],
      ["axis", "7", /axis_out_of_range/],
      ["JSON", "{", /not JSON/],
      ["JSON", JSON.stringify({ ...quant(8), polcy: "safe" }), /polcy/],
      ["JSON", JSON.stringify({ ...quant(8), tiling_key: 0 }), /tiling_key/],
    ]) {
      const control = page.getByLabel(label, { exact: true });
      const valid = await control.inputValue();
      await control.fill(typed);
      await press(page, "Tile");
      assert.match(await refusalAt(page, label), expected);
      await control.fill(valid);
    }
    await press(page, "Tile");
    await page.getByText("No findings").waitFor();
    assert.equal(await page.locator("#refusal, [aria-invalid]").count(), 0);
  });

  test("sweeps a dim of -1", async ({ daemon, page, open }) => {
    await open(viewOf("try", OVERRUN));
    await page.getByRole("link", { name: "Show the repaired plan" }).waitFor();
    await page.getByLabel("x shape").fill("-1, 7168");
    await page.getByLabel("to", { exact: true }).fill("2000");
    await press(page, "Sweep");
    const { segments } = await daemon.call("/v1/sweep", await json(page));
    await eventually(() => page.locator(".track span").count(), segments.length);

    const flawed = segments.find(({ findings }) => findings.length > 0);
    const track = await page.locator(".track.flawed").boundingBox();
    const drawn = await page.locator(".track.flawed span").boundingBox();
    const sizeAt = (x) => 1 + (2000 * (x - track.x)) / track.width;
    assert.ok(Math.abs(sizeAt(drawn.x) - flawed.from) < 3);
    assert.ok(Math.abs(sizeAt(drawn.x + drawn.width) - flawed.to) < 3);

    await page.getByRole("row", { name: "ub_overflow" }).getByRole("link").click();
    await page.getByText(`x=float16[${flawed.from},7168]`).waitFor();
    await page.goBack();
    await eventually(() => page.locator(".track span").count(), segments.length);
  });

  test("calls nothing clean that is refused or beyond the audit", async ({ page, open }) => {
    const sweep = { from: 3, to: 9 };
    const [scale, perm] = [quant(8, 77).inputs[1], OVERRUN.inputs[1]];
    const unaudited = (rows) => ({
      ...OVERRUN,
      platform: { base: OVERRUN.platform, ub_size: 2 ** 20 },
      inputs: [{ shape: [rows, 64], dtype: "float16" }, perm],
    });
    const limit = /not complete\s+Findings may be missing: .*ub_size of 1048576/;
    for (const [request, expected] of [
      [{ ...quant(-1), inputs: [quant(-1).inputs[0], scale], sweep }, /Size 3 is refused[^]*77/],
      [unaudited(8), limit],
      [{ ...unaudited(-1), sweep }, limit],
    ]) {
      await open(viewOf("try", request));
      const result = page.locator(".card", { hasText: "Copy as curl" });
      await eventuallyReads(result, expected);
      assert.doesNotMatch(await result.innerText(), /No findings|Findings\s+none/);
    }
    assert.equal(await page.locator(".tag", { hasText: "audit incomplete" }).count(), 2);
    assert.equal(await page.locator(".track:not(.flawed)").count(), 0);
  });

  test("decodes a dump and compares it with the plan", async ({ daemon, page, open }) => {
    const { tiling_data: hex } = await daemon.call("/v1/tile", quant(39));
    const words = new Int32Array(Uint8Array.from(Buffer.from(hex, "hex")).buffer);
    await open(viewOf("try", quant(37)));
    await page.getByText("Decode a dump").click();
    await page.getByLabel("Dump", { exact: true }).fill(`[${words.join(", ")}]`);
    await page.getByLabel("Tiling key").fill("0");
    await press(page, "Decode");
    assert.match(await refusalAt(page, "Dump"), /bad_tiling_data/);

    await page.getByLabel("Encoding").selectOption("int32");
    await press(page, "Decode");
    const result = page.getByLabel("Decoded dump");
    assert.match(await result.innerText(), /dim0\s+39\s+dim1\s+5120/);
    await page.getByLabel("Compare").check();
    await press(page, "Decode");
    await result.getByText("differs").waitFor();
    await page.reload();
    await eventually(() => result.locator("td").allTextContents(),
      ["numCore", "39", "37", "dim0", "39", "37"]);
  }, { expectedErrors: /status of 422/ });
});
