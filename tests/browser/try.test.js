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
      ["0 64", "1x64", " [2,64] ", "(3, 64,)", "torch.Size([4, 64])", "5.0 × 64",
        "（6，64）"].entries()) {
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
      ...quant(6, 64, { ...platform, base: "Ascend910B3" }),
      name: "kept",
      attrs: { sqrt_mode: true, dst_type: 29, axis: -1 },
    });
  });

  test("shows a refusal at the input that it names", async ({ page, open }) => {
    await open("#/try?op=AscendQuantV2");
    for (const [label, typed, expected] of [
      ["scale shape", "77", /scale_dim_mismatch[^]*77/],
      ["x shape", "4,096", /"096"/],
      ["x shape", "[64, 17,408]", /mixes its separators/],
      ["x shape", "64x17,408", /mixes its separators/],
      ["axis", "9223372036854775807", /9223372036854775807/],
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

  test("repairs by default, and offers the three policies", async ({ page, open }) => {
    await open(viewOf("try", OVERRUN));
    await page.getByText("Repaired: ub_overflow").waitFor();
    for (const [policy, link] of [["reference", "Show the repaired plan"], ["safe", "Compare"],
      ["reference", "Show the repaired plan"], ["repair", "Compare"]]) {
      await page.getByLabel("Policy").selectOption(policy);
      await press(page, "Tile");
      await page.getByRole("link", { name: link }).waitFor();
    }
    await page.getByRole("link", { name: "Compare" }).click();
    await eventually(() => page.locator(".plan > .card:first-child h2").allTextContents(),
      ["Reference plan", "Repaired plan"]);
  });

  test("sends every digit of a tiling key, and shows a note", async ({ daemon, page, open }) => {
    const { tiling_data: hex } = await daemon.call("/v1/tile", quant(8));
    const key = 10000000000022420943n;
    const words = hex.replace(/.{8}/g, "$&+");
    await open(`${viewOf("try", quant(8))}&encoding=hex&key=0x0&dump=${words}`);
    await eventuallyReads(page.getByLabel("Decoded dump").locator(".notice"), /int32/);
    for (const typed of [`${key}`, `0x${key.toString(16)}`]) {
      await page.getByLabel("Tiling key").fill(typed);
      const [sent] = await Promise.all([page.waitForRequest("**/decode"), press(page, "Decode")]);
      assert.ok(sent.postData().includes(`"tiling_key":${key},`));
      assert.ok((await refusalAt(page, "Tiling key")).includes(`${key}`));
    }
  }, { expectedErrors: /status of 422/ });

  test("sweeps a dim of -1", async ({ daemon, page, open }) => {
    await open(viewOf("try", OVERRUN));
    await page.getByText("Repaired: ub_overflow").waitFor();
    await page.getByLabel("x shape").fill("-1, 97, 19");
    await page.getByLabel("to", { exact: true }).fill("4096");
    await press(page, "Sweep");
    const { segments } = await daemon.call("/v1/sweep", await json(page));
    await eventually(() => page.locator(".track span").count(), segments.length);

    const flawed = segments.find(({ findings }) => findings.length > 0);
    const track = await page.locator(".track.flawed").first().boundingBox();
    const drawn = await page.locator(".track.flawed span").first().boundingBox();
    const sizeAt = (x) => 1 + (4096 * (x - track.x)) / track.width;
    assert.ok(Math.abs(sizeAt(drawn.x) - flawed.from) < 9);
    assert.ok(Math.abs(sizeAt(drawn.x + drawn.width) - flawed.to) < 9);

    await page.getByRole("row", { name: "ub_overflow" }).getByRole("link").first().click();
    await page.getByText(`x=float16[${flawed.from},97,19]`).waitFor();
    await page.goBack();
    await eventually(() => page.locator(".track span").count(), segments.length);
  });

  test("calls nothing clean that is refused or beyond the audit", async ({ page, open }) => {
    const sweep = { from: 3, to: 9 };
    const scale = quant(8, 77).inputs[1];
    const perm = { shape: [2], dtype: "int64", const_value: [1, 0] };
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
