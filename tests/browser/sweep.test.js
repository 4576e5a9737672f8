import assert from "node:assert/strict";
import {
  dynamicQuant, eventually, eventuallyReads, OVERRUN, press, quant, suite, typedJson as json,
  unaudited, viewOf,
} from "./harness.js";

suite("A sweep in the Try view", (test) => {
  test("sweeps a dim of -1", async ({ daemon, page, open }) => {
    await open(viewOf("try", OVERRUN));
    await page.getByText("Repaired: ub_overflow").waitFor();
    await page.getByLabel("x shape").fill("-1, 97, 19");
    await page.getByLabel("to", { exact: true }).fill("4096");
    await press(page, "Sweep");
    const { segments } = await daemon.call("/v1/sweep", await json(page));
    await eventually(() => page.locator(".track a").count(), segments.length);

    const flawed = segments.find(({ findings }) => findings.length > 0);
    const track = await page.locator(".track.flawed").first().boundingBox();
    const drawn = await page.locator(".track.flawed a").first().boundingBox();
    const sizeAt = (x) => 1 + (4096 * (x - track.x)) / track.width;
    assert.ok(Math.abs(sizeAt(drawn.x) - flawed.from) < 9);
    assert.ok(Math.abs(sizeAt(drawn.x + drawn.width) - flawed.to) < 9);

    await page.getByRole("row", { name: "ub_overflow" }).getByRole("link").first().click();
    await page.getByText(`x=float16[${flawed.from},97,19]`).waitFor();
    await page.goBack();
    await eventually(() => page.locator(".track a").count(), segments.length);
  });

  test("calls nothing clean that is refused or beyond the audit", async ({ page, open }) => {
    const sweep = { from: 3, to: 9 };
    const scale = quant(8, 77).inputs[1];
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

  test("opens one segment of thousands by click, tap or key", async ({ page, open }) => {
    await open(viewOf("try", { ...dynamicQuant(-1), sweep: { from: 1, to: 32768 } }));
    const listed = page.locator(".segments tbody tr:first-child:has(.tag) a");
    const bar = page.locator(".track.flawed a");
    for (const follow of [() => listed.press("Enter"), () => bar.click(), () => bar.tap()]) {
      await follow();
      await page.locator(".plan .notice code", { hasText: "wrong_scale" }).waitFor();
      await page.goBack();
    }
  }, { hasTouch: true });

  test("comes back from a segment to the same rows and scroll", async ({ page, open }) => {
    await open(viewOf("try", { ...dynamicQuant(-1), sweep: { from: 1, to: 1024 } }));
    await page.locator(".segments button", { hasText: "Sizes" }).click();
    await page.locator(".segments button", { hasText: "Show more" }).click();
    const link = page.locator(".segments tbody a").nth(150);
    await link.focus();
    const [text, place] = [await link.textContent(), await link.boundingBox()];
    await page.keyboard.press("Enter");
    await page.locator(".plan").first().waitFor();
    assert.equal(await page.evaluate(() => scrollY), 0);
    await page.goBack();
    await eventually(() => Promise.all([link.textContent(), link.boundingBox()]), [text, place]);
  });

  test("comes back from a segment to an edit that was not submitted", async ({ page, open }) => {
    await open(viewOf("try", { ...dynamicQuant(-1), sweep: { from: 1, to: 64 } }));
    const link = page.locator(".segments tbody a").first();
    await link.waitFor();
    await page.getByLabel("x shape").fill("32, -1");
    await link.click();
    await page.locator(".plan").first().waitFor();
    await page.goBack();
    assert.equal(await page.getByLabel("x shape").inputValue(), "32, -1");
  });

  test("keeps its range, which may be typed as it is printed", async ({ page, open }) => {
    await open(viewOf("try", { ...dynamicQuant(-1), sweep: { from: 16000, to: 16001 } }));
    await page.getByLabel("to", { exact: true }).fill("32,768");
    await page.getByLabel("x shape").fill("");
    await page.getByLabel("x shape").pressSequentially("32, -1");
    assert.deepEqual((await json(page)).sweep, { from: 16000, to: 32768 });
    await press(page, "Sweep");
    await eventuallyReads(page.locator(".facts"), /Findings\s+wrong_scale at/);
  });

  test("counts refused points, and draws the utilisation", async ({ daemon, page, open }) => {
    const inputs = [quant(8, -1).inputs[0], quant(8, 77).inputs[1]];
    await open(viewOf("try", { ...quant(8), inputs, sweep: { from: 1, to: 100 } }));
    await eventuallyReads(page.locator(".facts"),
      /Refused\s+99 of 100 points\s+Findings\s+none in the 1 answered point/);

    const request = { ...quant(-1), sweep: { from: 1, to: 100 } };
    const { curve } =
      await daemon.call("/v1/sweep", { ...request, sweep: { ...request.sweep, curve: true } });
    await open(viewOf("try", request));
    await page.getByText("lowest at 1:").waitFor();
    const drawn = (await page.locator(".plot .line").getAttribute("d")).match(/ \d+/g).map(Number);
    assert.deepEqual(drawn, curve.map(([, , share]) => Math.round(1000 * (1 - share))));
    const { width } = await page.locator(".plot").boundingBox();
    await page.locator(".plot").hover({ position: { x: 0.485 * width, y: 9 } });
    await page.getByText(`49: ${(100 * curve[48][2]).toFixed(1)}%`).waitFor();
  });
});
