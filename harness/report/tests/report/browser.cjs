// Drives the pages that browser.rs wrote under $SITES, and checks them against their results files.
const assert = require("node:assert/strict");
const { readFileSync } = require("node:fs");
const { after, before, test } = require("node:test");
const { chromium } = require("playwright-core");

/** @typedef {import("playwright-core").Page} Page */

const SCREENS = { desktop: { width: 1280, height: 800 }, phone: { width: 375, height: 667 } };
const OWN_SLOT_WORKLOADS = ["own", "churn", "profiler"];
/** How long to wait for a control, in milliseconds. It is generous, for busy machines. */
const PATIENCE = 60_000;

/** @type {import("playwright-core").Browser} */
let browser;
before(async () => {
  browser = await chromium.launch({ executablePath: process.env.CHROMIUM });
});
after(() => browser.close());

/**
 * Runs `use` on a site's page, which must make no request and log no error.
 * @param {string} site
 * @param {import("playwright-core").BrowserContextOptions} options
 * @param {(page: Page, results: {cells: object[], notes?: string[]}) => Promise<void>} use
 */
async function onPage(site, options, use) {
  const folder = `${process.env.SITES}/${site}`;
  const page = await browser.newPage(options);
  page.setDefaultTimeout(PATIENCE);
  const trouble = [];
  page.on("request", (request) => request.isNavigationRequest() || trouble.push(request.url()));
  page.on("console", (message) => trouble.push(message.text()));
  page.on("pageerror", (error) => trouble.push(error.message));
  await page.goto(`file://${folder}/index.html`);
  await use(page, JSON.parse(readFileSync(`${folder}/results.json`, "utf8")));
  assert.deepEqual(trouble, []);
  await page.close();
}

/**
 * @param {Page} page
 * @param {string} view
 * @returns {Promise<string[][]>}
 */
function rowsOf(page, view) {
  const rows = page.locator(`${view} tbody tr`);
  return rows.evaluateAll((all) => all.map((row) => [...row.cells].map((cell) => cell.textContent)));
}

/** @param {string} text */
const number = (text) => parseFloat(text.replaceAll(",", ""));

/**
 * Checks that the ranking holds just `tables`, each with its mean cost over the best of them.
 * @param {Page} page
 * @param {object[]} cells The cells of the chosen work.
 * @param {(cell: object) => boolean} isChosen
 * @param {string} metric
 */
async function assertRanking(page, cells, isChosen, metric) {
  const ranked = cells.filter((cell) => cell.status === "ok" && !cell.oversubscribed && isChosen(cell));
  const point = (cell) => [cell.workload, cell.pattern, cell.threads, cell.ids].join();
  const value = (cell) => cell.metrics[metric].value;
  const best = (cell) => Math.min(...ranked.filter((other) => point(other) === point(cell)).map(value));
  const rows = await rowsOf(page, ".ranking");
  assert.deepEqual(new Set(rows.map(([table]) => table)), new Set(ranked.map((cell) => cell.strategy)));
  for (const [table, overall, points] of rows) {
    const own = ranked.filter((cell) => cell.strategy === table);
    const mean = own.reduce((product, cell) => product * (value(cell) / best(cell)) ** (1 / own.length), 1);
    assert.ok(Math.abs(number(overall) - mean) <= (mean < 10 ? 0.006 : 0.6), `${table}: ${overall}, not ${mean}`);
    assert.equal(number(points), own.length);
  }
}

for (const [screen, viewport] of Object.entries(SCREENS)) {
  test(`${screen}: the ranking follows the chosen work, measure and tables`, () =>
    onPage("full", { viewport }, async (page, { cells }) => {
      const ownSlots = cells.filter((cell) => OWN_SLOT_WORKLOADS.includes(cell.workload));
      await assertRanking(page, ownSlots, (cell) => cell.origin !== "floor", "ns_per_op");

      const lookups = cells.filter((cell) => cell.workload === "lookup");
      await page.getByLabel("Work").first().selectOption("lookup");
      await page.getByText("Choose tables").click();
      await page.getByRole("button", { name: "Only Peers" }).click();
      await assertRanking(page, lookups, (cell) => cell.origin === "peer", "ns_per_op");

      await page.getByRole("checkbox", { name: "fixed" }).press("Space");
      await page.locator("select[name=measure]").selectOption("memory");
      await assertRanking(page, lookups, (cell) => cell.origin === "peer" || cell.strategy === "fixed", "bytes");

      await page.getByRole("button", { name: "None" }).press("Enter");
      assert.deepEqual(await rowsOf(page, ".ranking"), []);
    }));

  test(`${screen}: exact values can be searched and sorted, and are those of the file`, () =>
    onPage("full", { viewport }, async (page, { cells }) => {
      await page.getByLabel("Search").fill("lookup DENSE threads=1 ids=100 ok");
      const heading = page.getByRole("button", { name: /^ns_per_op/ });
      await heading.press("Enter");
      await heading.press("Enter");
      const wanted = cells
        .filter((cell) => cell.workload === "lookup" && cell.pattern === "dense" && cell.ids === 100 && cell.status === "ok")
        .sort((a, b) => b.metrics.ns_per_op.value - a.metrics.ns_per_op.value);
      const rows = await rowsOf(page, ".cells");
      assert.deepEqual(rows.map(([table]) => table), wanted.map((cell) => cell.strategy));
      rows.forEach(([, , time, bytes], at) => {
        const { ns_per_op: { value, low, high }, bytes: held } = wanted[at].metrics;
        const shown = time.match(/[\d.,]+/g).map(number);
        [value, low, high].forEach((figure, part) => assert.ok(Math.abs(shown[part] / figure - 1) < 1e-3, time));
        assert.equal(number(bytes), held.value);
      });

      await page.getByLabel("Search").fill("");
      await page.getByRole("button", { name: "Show more" }).click();
      assert.equal(await page.locator(".cells output").textContent(), `115 of ${cells.length.toLocaleString("en")} cells`);
    }));

  test(`${screen}: a comparison's first screen has the pick, the margin and the reasons`, () =>
    onPage("comparison", { viewport, javaScriptEnabled: false }, async (page, { notes, recommended }) => {
      for (const text of [`Take ${recommended}.`, ...notes]) {
        const box = await page.getByText(text, { exact: true }).boundingBox();
        assert.ok(box.y + box.height <= viewport.height, text);
      }
    }));

  test(`${screen}: with scripts off, plots can be filtered and a hazard's mark opens its reason`, () =>
    onPage("full", { viewport, javaScriptEnabled: false }, async (page) => {
      const marks = async (table) => {
        const id = await page.getByRole("checkbox", { name: table }).getAttribute("value");
        return page.locator(`.panels g.${id}:visible`).count();
      };
      await page.getByText("Throughput of own", { exact: true }).click();
      await page.getByText("Choose tables").click();
      const [boxcar, segmented] = [await marks("boxcar"), await marks("segmented")];
      await page.getByRole("checkbox", { name: "boxcar" }).press("Space");
      assert.deepEqual([boxcar > 0, await marks("boxcar"), await marks("segmented")], [true, 0, segmented]);

      assert.equal(await page.getByRole("columnheader", { name: "racy-vector" }).count(), 0);
      await page.getByRole("button", { name: "CRASHED" }).press("Enter");
      assert.match(await page.locator("[popover]:visible").textContent(), /a reader touched freed memory/);
    }));

  test(`${screen}: everything fits, can be read and linked to, and users' text stays text`, () =>
    onPage("mixed", { viewport }, async (page) => {
      const seen = await page.evaluate(() => {
        const all = (selector) => [...document.querySelectorAll(selector)];
        all("details").forEach((details) => (details.open = true));
        const isClipped = (text) => {
          const [inner, outer] = [text, text.ownerSVGElement].map((part) => part.getBoundingClientRect());
          return inner.left < outer.left - 1 || inner.right > outer.right + 1 || inner.bottom > outer.bottom + 1;
        };
        const ids = all("[id]").map(({ id }) => id);
        return {
          overflow: document.documentElement.scrollWidth - document.documentElement.clientWidth,
          clipped: [...new Set(all("svg text").filter(isClipped).map((text) => text.textContent))],
          shrunk: all("svg").filter((svg) => svg.getScreenCTM().a < 1).length,
          foreign: all("img, iframe, object, [src], [onerror]").length,
          brokenLinks: all("a").map((link) => link.getAttribute("href")).filter((to) => !ids.includes(to.slice(1))),
          repeatedIds: ids.length - new Set(ids).size,
          unlinkedHeadings: all(":is(h2, h3):not([id])").length,
          nameIsText: all(".cells td").some((cell) => cell.textContent.includes('<img src=x onerror="go()">')),
        };
      });
      const clean = { overflow: 0, clipped: [], shrunk: 0, foreign: 0, brokenLinks: [], repeatedIds: 0, unlinkedHeadings: 0 };
      assert.deepEqual(seen, { ...clean, nameIsText: true });
    }));
}

test("a link to a folded plot opens it", () =>
  onPage("full", {}, async (page) => {
    const plot = page.getByRole("figure", { name: "Memory in lookup" });
    assert.equal(await plot.isVisible(), false);
    await page.goto(`${page.url()}#memory-in-lookup`);
    await plot.waitFor();
  }));

test("ten times the full suite makes only a screenful of rows", (context) =>
  onPage("large", {}, async (page, { cells }) => {
    assert.equal(await page.locator(".cells output").textContent(), `15 of ${cells.length.toLocaleString("en")} cells`);
    const milliseconds = await page.evaluate(() => {
      const start = performance.now();
      document.querySelector("[data-choose=all]").click();
      return performance.now() - start;
    });
    context.diagnostic(`${cells.length} cells: choosing tables took ${Math.round(milliseconds)} ms`);
  }));
