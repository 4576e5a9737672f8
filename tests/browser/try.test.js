import assert from "node:assert/strict";
import {
  eventually, eventuallyReads, OVERRUN, press, quant, suite, typedJson as json, viewOf,
} from "./harness.js";

/** The text of the refusal that describes a control, which must also have the focus. */
async function refusalAt(page, label) {
  const control = page.getByLabel(label, { exact: true })
    .and(page.locator("[aria-invalid=true]:focus"));
  return page.locator(`#${await control.getAttribute("aria-describedby")}`).innerText();
}

suite("The Try view", (test) => {
  test("finds an operator by its name or its group", async ({ daemon, page, open }) => {
    const { ops } = await daemon.call("/v1/ops");
    const listed = () => page.getByLabel("Operator").locator("option").allTextContents();
    await open("#/try");
    await eventually(async () => (await listed()).sort(), ops.map(({ name }) => name));
    assert.equal(await page.locator("optgroup").count(), new Set(ops.map((op) => op.group)).size);
    await page.getByLabel("Search").fill("reduce mean");
    assert.deepEqual(await listed(), ["ReduceMean"]);
    await page.getByLabel("Search").fill("npu_rms_norm");
    await page.keyboard.press("Enter");
    assert.equal((await json(page)).op, "RmsNorm");
  });

  test("keeps the chip, and says so where it cannot", async ({ daemon, page, open }) => {
    const chip = await daemon.call("/v1/platforms/Ascend950PR_9589");
    const lacking = (await daemon.call("/v1/ops?schemas=true")).ops
      .find(({ name }) => !chip.ops.includes(name));
    await open("#/try?op=Transpose");
    await page.getByLabel("Chip").selectOption("Ascend950PR_9589");
    for (const [op, platform, remark] of [["Add", "Ascend950PR_9589", /^$/],
      [lacking.name, lacking.example.platform, /no tiling for Ascend950PR_9589/],
      ["AscendQuantTmpSize", undefined, /^$/], ["Sub", "Ascend950PR_9589", /^$/]]) {
      await page.getByLabel("Operator").selectOption(op);
      assert.equal((await json(page)).platform, platform);
      assert.match(await page.locator(".editor [role=status]").textContent(), remark);
    }
  });

  test("never overwrites JSON that it cannot read", async ({ page, open }) => {
    const typed = JSON.stringify({ ...quant(3), name: "my work" }).replace(/}$/, ",}");
    await open("#/try?op=AscendQuantV2");
    await page.getByLabel("JSON").fill(typed);
    await page.getByLabel("x shape").fill("9, 5120");
    await page.getByLabel("Chip").selectOption("Ascend910B3");
    await page.getByLabel("Operator").selectOption("RmsNorm");
    await page.getByText("Your JSON is kept").waitFor();
    assert.equal(await page.getByLabel("JSON").inputValue(), typed);
    await press(page, "Replace it with the form's request");
    assert.deepEqual((await json(page)).inputs[0].shape, [9, 5120]);

    await page.getByLabel("Operator").selectOption("RmsNorm");
    await page.goBack();
    await eventually(() => page.getByLabel("x shape").inputValue(), "9, 5120");
    await page.getByLabel("JSON").fill(typed);
    await page.getByRole("link", { name: "Platforms" }).click();
    await page.locator(".chips").waitFor();
    await page.goBack();
    assert.equal(await page.getByLabel("JSON").inputValue(), typed);
  });

  test("adds optional inputs, and takes long constants", async ({ daemon, page, open }) => {
    const { inputs, example } = await daemon.call("/v1/ops/FusedInferAttentionScore");
    const values = (label) => page.getByLabel(label).locator("option").allTextContents();
    await open("#/try?op=FusedInferAttentionScore");
    await eventually(() => page.locator(".tensor").count(), example.inputs.filter(Boolean).length);
    assert.deepEqual(await values("atten_mask dtype"), inputs[4].dtypes);
    await page.getByLabel("query shape").fill("40, 16, 128");
    await page.getByLabel("block_table shape").fill("40, 64");
    await page.getByLabel("actual_seq_lengths values")
      .fill(Array.from({ length: 40 }, (_, index) => index + 1).join(" "));
    await page.getByLabel("actual_seq_lengths_kv values").fill("[2048 * 39, 4000]");
    const { shape, const_value: lengths } = (await json(page)).inputs[6];
    assert.deepEqual([shape, lengths], [[40], [...Array(39).fill(2048), 4000]]);
    await press(page, "Tile");
    await page.locator(".summary").waitFor();
    await page.reload();
    assert.equal(await page.getByLabel("lengths_kv values").inputValue(), "2048*39, 4000");

    await page.getByLabel("Add an input").selectOption("learnable_sink");
    await page.keyboard.type("16");
    const sink = inputs.findIndex(({ name }) => name === "learnable_sink");
    assert.deepEqual((await json(page)).inputs[sink], { shape: [16], dtype: "bfloat16" });
    await press(page, "Remove learnable_sink");
    assert.equal((await json(page)).inputs.length, example.inputs.length);
  });

  test("takes lists, NZ weights, and inputs by name", async ({ page, open }) => {
    await open("#/try?op=GroupedMatmul");
    await page.getByLabel("weight format").selectOption("FRACTAL_NZ");
    assert.deepEqual((await json(page)).inputs[1], { dtype: "bfloat16", format: "FRACTAL_NZ",
      shape: [16, 96, 128, 16, 16], ori_shape: [16, 2048, 1536] });
    await press(page, "Tile");
    await page.locator(".summary").waitFor();
    await page.getByLabel("weight dtype").selectOption("int8");
    await page.getByLabel("weight shape").fill("64x33 + 17x32");
    assert.deepEqual((await json(page)).inputs[1].map(({ shape }) => shape),
      [[2, 4, 16, 32], [1, 2, 16, 32]]);
    await page.getByLabel("weight shape").fill("-1, 33");
    await press(page, "Sweep");
    assert.match(await refusalAt(page, "weight shape"), /as it is stored/);

    const [x, scale] = quant(8).inputs;
    await page.getByLabel("JSON").fill(JSON.stringify({ ...quant(8), inputs: { scale, x } }));
    await page.getByLabel("x shape").fill("9, 5120");
    assert.deepEqual((await json(page)).inputs, { scale, x: quant(9).inputs[0] });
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
    await page.getByLabel("Add an input").selectOption("offset");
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
      ["x shape", "<i>8</i>", /<i>8<\/i>/],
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

  test("decodes a dump by a pasted header", async ({ page, open }) => {
    await open("#/try");
    await page.getByText("Decode a dump").click();
    await page.getByLabel("Dump", { exact: true }).fill("07000000 0000c03f");
    await page.getByLabel("Header", { exact: true }).fill("struct T { uint32_t rows; Foo x; };");
    await press(page, "Decode");
    assert.match(await refusalAt(page, "Header"), /bad_struct/);
    await page.getByLabel("Header", { exact: true }).fill("struct T { uint32_t rows; float x; };");
    await press(page, "Decode");
    await eventuallyReads(page.getByLabel("Decoded dump"), /rows\s+7\s+x\s+1.5/);
  }, { expectedErrors: /status of 422/ });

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
