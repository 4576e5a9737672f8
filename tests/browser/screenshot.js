// Makes docs/images/dashboard.png: the README's faulty plan, beside its repair.
import { join } from "node:path";
import { Daemon, launchBrowser, ROOT, viewOf } from "./harness.js";

const WIDTH = 1360;
const MARGIN = 10;
const WRONG_SCALE = {
  op: "DynamicQuant",
  platform: "Ascend910B3",
  inputs: [{ shape: [64, 17408], dtype: "bfloat16" }],
  policy: "reference",
};

const browser = await launchBrowser();
const daemon = await new Daemon().start();
try {
  const page = await browser.newPage({ viewport: { width: WIDTH, height: 800 } });
  await page.goto(`${daemon.url}/${viewOf("plan", WRONG_SCALE)}&repair=1`);
  const last = await page.getByRole("region", { name: "On-chip memory" }).nth(1).boundingBox();
  await page.screenshot({
    path: join(ROOT, "docs/images/dashboard.png"),
    fullPage: true,
    clip: { x: 0, y: 0, width: WIDTH, height: last.y + last.height + MARGIN },
  });
} finally {
  await browser.close();
  await daemon.stop();
}
