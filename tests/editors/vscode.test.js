import assert from "node:assert/strict";
import fs from "node:fs";
import { after, before, describe, test } from "node:test";
import { Code } from "./code.js";
import { FAILURE, HOSTILE, MONEY, Scratch, TESTS, until } from "../shared/scratch.mjs";

const GONE = { state: "detached" };

/** Another extension, which calls the exported API. */
function addCaller(scratch) {
  const commands = [{ command: "caller.ask", title: "Ask the map" }];
  const manifest = { name: "caller", publisher: "test", version: "1.0.0", engines: { vscode: "^1.93.0" } };
  scratch.put(
    "extensions/test.caller-1.0.0/package.json",
    JSON.stringify({ ...manifest, main: "main.js", contributes: { commands } }),
  );
  scratch.put(
    "extensions/test.caller-1.0.0/main.js",
    `const vscode = require("vscode");
     exports.activate = () => vscode.commands.registerCommand("caller.ask", async () => {
       const aictx = await vscode.extensions.getExtension("aictx.aictx").activate();
       const hits = await aictx.request("aictx/mapQuery", { query: "to_csv" });
       vscode.window.showInformationMessage("Found " + hits[0].title);
     });`,
  );
}

describe("in a trusted folder", () => {
  const scratch = new Scratch();
  const code = new Code(scratch);
  let window;
  before(async () => {
    addCaller(scratch);
    window = await (await code.start()).open(scratch.repo);
    await window.edit(MONEY);
  });
  after(() => code.stop());

  test("nothing is written until the repository is enabled", async () => {
    await until("the server", () => scratch.servers().length === 1);
    await window.command("aictx: Focus on Memory View");
    const enable = window.page.getByRole("button", { name: "Enable in this repository" });
    await enable.waitFor();
    assert.equal(fs.existsSync(`${scratch.repo}/.aictx`), false);
    await enable.click();
    await window.page.getByText("Nothing is on record yet").waitFor();
  });

  test("a test that fails in the terminal becomes a lens, and passing it resolves the failure", async () => {
    scratch.loseSign();
    await window.run(TESTS);
    await window.showsLens(`✗ 1 failure: ${FAILURE}`, "def parse_amount");
    await window.status.getByText("1 open failure").waitFor();
    scratch.restoreSign();
    await window.run(TESTS);
    await window.showsLens("↺ 1 failure, fixed", "def parse_amount");
    assert.deepEqual(scratch.records("--kind", "failure")[0].fix.symbols, ["parse_amount"]);
    await window.command("View: Toggle Panel Visibility");
  });

  test("a failure from the command line shows, and its story links to the code and resolves it", async () => {
    scratch.fail();
    await window.showsLens(`✗ 2 failures: ${FAILURE}`, "def parse_amount");
    await window.lens("✗").click();
    await window.story.getByRole("heading", { name: FAILURE }).waitFor();
    await window.story.getByRole("link", { name: "test_negative" }).click();
    await window.page.locator(".tab.active", { hasText: "test_money.py" }).waitFor();
    await window.row(FAILURE).click();
    await window.page.locator(".tab.active", { hasText: /^money\.py/ }).waitFor();
    await window.story.getByRole("link", { name: "Resolve" }).click();
    await window.answer("What fixed it?", "Put the sign back");
    await window.story.getByText("Put the sign back").waitFor();
    await window.lens("✗").waitFor(GONE);
    scratch.restoreSign();
  });

  test("a stranger's text stays text, and can be forgotten", async () => {
    scratch.aictx("memory", "add", "--text", HOSTILE, "--at", `${MONEY}:10`);
    await window.lens("[x](command:").click();
    await window.story.getByRole("heading", { name: "<img src=i.png> $(bug)" }).waitFor();
    assert.equal(await window.story.locator("img, h2 a").count(), 0);
    await window.page.locator(".view-line span span", { hasText: "format_amount" }).first().hover();
    const hover = window.page.locator(".monaco-hover", { hasText: "<img src=i.png> $(bug)" });
    await hover.waitFor();
    assert.equal(await hover.locator(".rendered-markdown :is(a, img, .codicon)").count(), 0);
    await window.page.mouse.move(0, 0);
    await hover.waitFor({ state: "hidden" });
    await window.story.getByRole("link", { name: "Forget" }).click();
    await window.page.getByRole("dialog").getByRole("button", { name: "Forget" }).click();
    await window.lens("✎").waitFor(GONE);
  });

  test("the palette resumes, searches, remembers and finalizes", async () => {
    await window.command("aictx: Resume");
    await window.answer("What are you about to do?", "Add a header to to_csv");
    await window.story.getByRole("link", { name: "report.py:11 to_csv" }).waitFor();
    await window.command("aictx: Search map");
    await window.pick("csv", "report.py:11");
    await window.page.locator(".tab.active", { hasText: "report.py" }).waitFor();
    await window.command("aictx: Remember here");
    await window.answer("whoever comes here next", "No quoting");
    await window.pick("", "decision");
    await window.showsLens("◆ decision: No quoting", "def to_csv");
    scratch.shell(`sed -i 's/return "".join/return "name,amount" + "".join/' src/ledger/report.py`);
    await window.command("aictx: Finalize");
    await window.pick("", "It worked");
    await window.answer("What was done", "Put it first");
    await window.showsLens("before: Add a header to to_csv", "def to_csv");
    scratch.aictx("task", "start", "Round half up");
    await window.status.getByText("Round half up").waitFor();
    await window.row("Round half up").click();
    await window.story.getByRole("heading", { name: "Round half up" }).waitFor();
  });

  test("another extension calls a request", async () => {
    await window.command("Ask the map");
    await window.page.locator(".notifications-toasts").getByText("Found to_csv").waitFor();
  });

  test("settings apply at once, and a crashed server comes back with the same lenses", async () => {
    scratch.put("ledger/.vscode/settings.json", JSON.stringify({ "aictx.lens.kinds": ["decision", "note"] }));
    await window.lens("before: Add a header").waitFor(GONE);
    await scratch.crash();
    scratch.aictx("memory", "add", "--text", "After the crash", "--at", "src/ledger/report.py:8");
    await window.showsLens("✎ note: After the crash", "def total");
    await window.showsLens("◆ decision: No quoting", "def to_csv");
    assert.equal(await window.lens("before:").count(), 0);
  });

  test("a second window with two folders works beside the first", async () => {
    const other = scratch.addRepo("other");
    scratch.shell("git mv src/ledger/report.py src/ledger/sums.py", other);
    scratch.aictx(
      "memory",
      "add",
      "--repo",
      other,
      "--kind",
      "decision",
      "--text",
      "Only here",
      "--at",
      `${other}/src/ledger/sums.py:8`,
    );
    const folders = [scratch.repo, other].map((path) => ({ path }));
    const second = await code.open(scratch.put("both.code-workspace", JSON.stringify({ folders })));
    await second.edit("sums.py");
    await second.lens("Only here").click();
    await second.story.getByRole("heading", { name: "Only here" }).waitFor();
    await second.command("aictx: Focus on Memory View");
    await second.row(/^other$/).waitFor();
    await window.lens("No quoting").click();
    await window.story.getByRole("heading", { name: "No quoting" }).waitFor();
  });
});

test("nothing runs until the folder is trusted, and a missing program then gets one message", async (t) => {
  const scratch = new Scratch();
  const code = new Code(scratch);
  t.after(() => code.stop());
  // A remote window, as code-server's is, drops a machine's setting from the user's file once it knows it as one.
  scratch.put("code/Machine/settings.json", JSON.stringify({ "aictx.path": "nowhere" }));
  const window = await (await code.start({ asksTrust: true })).open(scratch.repo);
  const { page } = window;
  await page.locator(".statusbar").getByText("Restricted Mode").click();
  const trust = page
    .locator(".workspace-trust-editor")
    .getByRole("button", { name: /^Trust/ })
    .first();
  await trust.waitFor();
  assert.equal(await page.locator('.activitybar [aria-label="aictx"]').count(), 0);
  await trust.click();
  const message = page.locator(".notification-toast", {
    hasText: '"nowhere" was not found. Install aictx with',
  });
  await message.waitFor();
  assert.equal(await page.locator(".notification-toast", { hasText: "aictx" }).count(), 1);
  fs.symlinkSync(scratch.program, `${scratch.folder}/bin/nowhere`);
  await window.command("aictx: Restart server");
  await until("the server", () => scratch.servers().length === 1);
});
