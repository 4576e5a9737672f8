import assert from "node:assert/strict";
import { readFileSync, truncateSync } from "node:fs";
import { join } from "node:path";
import {
  column, eventually, eventuallyReads, press, quant, ROOT, scratchFile, suite,
} from "./harness.js";

const CONFIG = readFileSync(join(ROOT, "examples/qwen3-14b.json"), "utf8");
const MARKUP = "<img src=x onerror=alert(1)><script>alert(2)</script>";

const HEADINGS = "Name,Type,Accelerator Core,Duration(us),Block Dim,Input Shapes," +
  "Input Data Types,Input Formats,Output Shapes,Output Data Types,Output Formats";
const row = (type, time, blockDim, inputs, outputs) => [
  type, type, "AI_VECTOR_CORE", time, blockDim,
  ...[inputs, outputs].flatMap(([shapes, dtypes]) =>
    [`"""${shapes}"""`, dtypes, dtypes.replace(/[^;]+/g, "ND")])].join();
const SWI_GLU = row("SwiGlu", 400, 40, ["4096,12800", "DT_BF16"], ["4096,6400", "DT_BF16"]);
const PROFILE = [HEADINGS, SWI_GLU, SWI_GLU,
  row("DynamicQuant", 200, 16, ["16,17408", "DT_BF16"], ["16,17408;16", "INT8;FLOAT"]),
  row("MatMulV2", 1600, 20, ["8,64;32,64", "DT_BF16;DT_BF16"], ["8,32", "DT_BF16"]), ""].join("\n");

/** The lines that the runtime prints when the kernel of a request faults. */
function logOf(request, { tiling_key: key, block_dim: blockDim, tiling_data: hex }) {
  const prefix = "[INFO] IDEDD(41,python3):2026-03-02-10:15:42.122.035 [dump.cpp:150][tid:41]";
  return [
    `node_name:${request.op}, node_type:${request.op}, stream_id:2, task_id:14`,
    ...request.inputs.map(({ shape }, index) =>
      `input:${index};shape:[${shape}];format:ND;dtype:DT_FLOAT16;addr:0x1000;size:64 bytes`),
    `block_dim:${blockDim}`, `dev_func:${request.op}_${"0f".repeat(16)}_high_performance`,
    `tiling_key:${key}`, `tiling_data:${hex.replace(/../g, "0x$& ")}`,
  ].map((line) => `${prefix} [AIC_INFO] ${line}\n`).join("");
}

const failedCall = (reason) =>
  "RuntimeError: call aclnnSwiGlu failed, detail:EZ1001: [PID: 41] 2026-03-02-10:15:42.120.222 " +
  `${reason}\n`;

const choose = (page, name, text) => page.locator("[type=file]")
  .setInputFiles({ name, mimeType: "text/plain", buffer: Buffer.from(text) });

/** Sends "drop" with a file, or "paste" with text. */
const handOver = (page, type, text) => page.locator("main").evaluate((main, [event, content]) => {
  const data = new DataTransfer();
  if (event === "drop") {
    data.items.add(new File([content], "dropped"));
    main.dispatchEvent(new DragEvent(event, { dataTransfer: data, bubbles: true }));
  } else {
    data.setData("text/plain", content);
    main.dispatchEvent(new ClipboardEvent(event, { clipboardData: data, bubbles: true }));
  }
}, [type, text]);

const concludes = (page, { conclusion }) =>
  eventually(async () => (await page.getByLabel("Conclusion").textContent()).trim(), conclusion);

suite("The Models view", (test) => {
  test("follows the example's options, and opens a plan", async ({ daemon, page, open }) => {
    const ask = (query) =>
      daemon.call(`/v1/model?platform=Ascend910B3&quant=w8a8_dynamic&${query}`, CONFIG);
    await open("#/models");
    await page.getByRole("button", { name: "Show an example" }).click();
    const report = await ask("tokens=21");
    const { launches } = report.steps[0];
    await concludes(page, report);
    assert.deepEqual((await column(page, 0)()).sort(), launches.map(({ name }) => name).sort());
    assert.match(await page.locator("tbody tr").first().innerText(), /^down_quant[^]*wrong_scale/);
    assert.match(await page.getByRole("row", { name: "lm_head" }).innerText(), /does not publish/);
    await page.locator(".curves figure:first-child .tag", { hasText: "wrong_scale" }).waitFor();
    const curves = await page.locator(".curves strong").allTextContents();
    assert.ok(launches.every(({ name, result }) => !result?.strategy || curves.includes(name)));

    await page.getByLabel("tp", { exact: true }).fill("2");
    await page.getByLabel("tokens", { exact: true }).fill("4,096");
    await page.keyboard.press("Enter");
    await concludes(page, await ask("tp=2&tokens=4096"));
    await page.reload();
    await page.getByRole("cell", { name: "SwiGlu" }).click();
    await page.getByText("x=bfloat16[4096,17408]").waitFor();
    await page.goBack();
    await page.getByLabel("tp", { exact: true }).fill("3");
    await page.keyboard.press("Enter");
    await eventuallyReads(page.locator(".notice"), /bad_option[^]*tp/);
  }, { expectedErrors: /status of 422/ });

  test("shows a profile with its findings first, and sorts it", async ({ daemon, page, open }) => {
    await open("#/models");
    await choose(page, "kernel_details.csv", PROFILE);
    await concludes(page, await daemon.call("/v1/profile", PROFILE));
    assert.deepEqual(await column(page, 0)(), ["DynamicQuant", "MatMulV2", "SwiGlu"]);
    assert.deepEqual(await page.locator("td.time i i").evaluateAll(
      (bars) => bars.map((bar) => bar.style.width)), ["12.5%", "100%", "50%"]);
    assert.match((await column(page, 6)())[1], /^Not planned: the vendor/);
    for (const [heading, order] of [["Time", ["MatMulV2", "SwiGlu", "DynamicQuant"]],
      ["Utilisation", ["SwiGlu", "DynamicQuant", "MatMulV2"]],
      ["Utilisation", ["DynamicQuant", "SwiGlu", "MatMulV2"]]]) {
      await press(page, heading);
      assert.deepEqual(await column(page, 0)(), order);
    }

    const uploads = [];
    page.on("request", (request) => request.url().includes("v1/profile") && uploads.push(request));
    await page.getByRole("link", { name: "DynamicQuant" }).click();
    await page.getByRole("button", { name: "Show the repaired plan" }).waitFor();
    await page.goBack();
    await eventually(column(page, 0), ["DynamicQuant", "SwiGlu", "MatMulV2"]);
    assert.equal(uploads.length, 0);
    await page.reload();
    await page.getByText("Choose kernel_details.csv again").waitFor();
  });

  test("compares a log's tiling data with the plan", async ({ daemon, page, open }) => {
    const log = logOf(quant(37), await daemon.call("/v1/tile", quant(39)));
    await open("#/models");
    await choose(page, "plog-41.log", log);
    await concludes(page, await daemon.call("/v1/log", log));
    await page.getByLabel("Chip").selectOption("Ascend910B2");
    await concludes(page, await daemon.call("/v1/log?platform=Ascend910B2", log));
    await page.getByText("The logged tiling data").click();
    assert.deepEqual(await page.locator(".notice td").allTextContents(),
      ["numCore", "39", "37", "dim0", "39", "37"]);
    await page.getByRole("link", { name: "AscendQuantV2" }).click();
    await page.getByText("x=float16[37,5120]").waitFor();
  });

  test("knows each kind when it is dropped or pasted", async ({ daemon, page, open }) => {
    await open("#/models");
    for (const type of ["drop", "paste"]) {
      for (const [route, text] of [["model?platform=Ascend910B3", `\ufeff\r\n${CONFIG}`],
        ["profile", `\ufeff${PROFILE}`], ["log", failedCall("x is too wide.")]]) {
        await handOver(page, type, text);
        await concludes(page, await daemon.call(`/v1/${route}`, text));
      }
    }
    await page.getByLabel("Read as").selectOption("profile");
    await eventuallyReads(page.locator(".notice"), /bad_profile/);
    await open("#/models");
    await page.getByText("Paste into a box").click();
    await page.getByLabel("Text of the file").fill(PROFILE);
    await press(page, "Read this text");
    await concludes(page, await daemon.call("/v1/profile", PROFILE));
  }, { expectedErrors: /status of 422/ });

  test("shows a hostile file as text", async ({ page, open }) => {
    await open("#/models");
    for (const [extension, text, place] of [
      ["json", JSON.stringify({ model_type: MARKUP }), ".notice.bad"],
      ["csv", `${HEADINGS}\n${row(MARKUP, 1, 1, ["8", "FLOAT"], ["8", "FLOAT"])}\n`, ".kernels"],
      ["log", failedCall(MARKUP), ".failures"],
    ]) {
      await choose(page, `<img src=y>.${extension}`, text);
      await eventuallyReads(page.locator(place), /<img src=x onerror=alert\(1\)><script>/);
      assert.equal(await page.locator("h2").first().textContent(), `<img src=y>.${extension}`);
      assert.equal(await page.locator("main :is(img, script)").count(), 0);
    }
  }, { expectedErrors: /status of 422/ });

  test("shows a large file's progress, and refuses one too large", async ({ page, open }) => {
    await open("#/platforms");
    await page.locator(".chips").waitFor();
    await open("#/models");
    const network = await page.context().newCDPSession(page);
    await network.send("Network.enable");
    await network.send("Network.emulateNetworkConditions",
      { offline: false, latency: 0, downloadThroughput: -1, uploadThroughput: 500_000 });
    await choose(page, "large.csv", PROFILE + `${SWI_GLU}\n`.repeat(10_000));
    await page.waitForFunction(() => document.querySelector("progress")?.position > 0);
    await page.getByRole("cell", { name: "10,002" }).waitFor();
    assert.ok(await page.locator("progress").isHidden());

    const huge = scratchFile("huge.csv", PROFILE);
    truncateSync(huge, 65 * 2 ** 20);
    await page.locator("[type=file]").setInputFiles(huge);
    await eventuallyReads(page.locator(".notice.bad"), /takes 64 MiB[^]*tilingctl profile/);
  });
});
