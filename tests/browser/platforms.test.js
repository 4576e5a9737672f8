import assert from "node:assert/strict";
import { column, eventually, suite } from "./harness.js";

/** Runs in the page, since some hundred round trips would take a minute. */
async function tileEachExample(chips) {
  const appearing = (selector) => new Promise((found) => {
    const look = () => (document.querySelector(selector) ? found() : setTimeout(look));
    look();
  });
  const visit = async (hash, selector) => {
    const changed = new Promise((done) => addEventListener("hashchange", done, { once: true }));
    location.hash = hash;
    await changed;
    await appearing(selector);
  };
  const outcomes = [];
  for (const chip of chips) {
    await visit(`#/platforms?q=${chip}&chip=${chip}`, ".chips table");
    for (const hash of [...document.querySelectorAll(".opened a")].map((link) => link.hash)) {
      await visit(hash, ".editor");
      // As if each control had been touched, the form writes the whole request.
      document.querySelectorAll(".editor :is(.tensor input, fieldset .field > :last-child)")
        .forEach((control) => control.dispatchEvent(new Event("input", { bubbles: true })));
      document.querySelector(".editor").requestSubmit();
      await appearing(".summary, .notice.bad");
      outcomes.push(document.querySelector(".notice.bad")?.textContent ??
        `${document.querySelector(".editor h2").textContent} on ` +
        document.querySelector(".plan .facts dd").textContent);
    }
  }
  return outcomes;
}

suite("The Platforms view", (test) => {
  test("lists the chips, each with links to its operators", async ({ daemon, page, open }) => {
    const { platforms } = await daemon.call("/v1/platforms");
    await open("#/platforms");
    await eventually(column(page, 0), platforms.map(({ name }) => name));
    await page.getByLabel("Search").fill("910b3");
    assert.match(await page.locator("tbody tr").innerText(),
      /^Ascend910B3\s+\d+ operators\s+Ascend910B\s+2201\s+40\s+20\s+196,352\s+524,032/);
    const chip = platforms.find(({ name }) => name === "Ascend910B3");
    assert.deepEqual((await page.locator("tbody td").allTextContents()).slice(11),
      [chip.l2_size, chip.ddr_rate, chip.cube_freq].map((each) => each.toLocaleString("en-US")));
    await page.getByRole("button", { name: "operators" }).click();
    assert.equal(await page.getByRole("link", { name: "Try Transpose" }).count(), 0);
    await page.getByRole("link", { name: "Try AngleV2" }).click();
    assert.equal(await page.locator("select[data-pointer='/platform']").inputValue(),
      "Ascend910B3");
  });

  test("tiles every operator's example on every family", async ({ daemon, page, open }) => {
    const { ops } = await daemon.call("/v1/ops");
    const { platforms } = await daemon.call("/v1/platforms");
    const chips = [...new Map(platforms.map((chip) => [chip.family, chip])).values()];
    const expected = chips.flatMap((chip) => ops
      .filter((op) => op.needs_platform && chip.ops.includes(op.name))
      .map((op) => `${op.name} on ${chip.name}`));
    await open("#/models");
    const outcomes = await page.evaluate(tileEachExample, chips.map(({ name }) => name));
    assert.deepEqual(outcomes.sort(), expected.sort());
  });

  test("has no link to an example that its chip refuses", async ({ daemon, page, open }) => {
    const { ops } = await daemon.call("/v1/ops?schemas=true");
    const { platforms } = await daemon.call("/v1/platforms");
    await open("#/models");
    const requests = await page.evaluate(async (text) => {
      const { exampleOn } = await import("./ui/try_examples.js");
      const [all, chips] = JSON.parse(text);
      return JSON.stringify(all.flatMap((op) => chips.filter((chip) => chip.ops.includes(op.name))
        .map((chip) => exampleOn(op, chip.name, chips))));
    }, JSON.stringify([ops, platforms]));
    const { results } = await daemon.fill(JSON.parse(requests));
    assert.ok(results.length > 2000);
    assert.deepEqual(results.filter(({ code }) => code), []);
  });

  test("keeps cells under their headings, and the focus in sight", async ({ page, open }) => {
    await open("#/platforms");
    const columnAt = (x, row) => row.evaluate((node, left) => document
      .elementFromPoint(left, node.getBoundingClientRect().top + 9).closest("th, td").cellIndex, x);
    await page.locator(".chips .scroller").evaluate((pane) => (pane.scrollLeft = 330));
    for (const x of [40, 100, 160, 220, 280, 340]) {
      assert.equal(await columnAt(x, page.locator("thead tr")),
        await columnAt(x, page.locator("tbody tr").first()));
    }

    await page.locator("tbody button").last().focus();
    for (let step = 0; step < 30; step++) {
      await page.keyboard.press("Shift+Tab");
      assert.ok(await page.evaluate(() => {
        const { left, top } = document.activeElement.getBoundingClientRect();
        return document.elementFromPoint(left + 4, top + 4) === document.activeElement;
      }), `after ${step} steps`);
    }
  }, { viewport: { width: 390, height: 740 } });
});
