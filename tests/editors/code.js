// VS Code, as code-server in Chromium, with the packaged extension installed.

import { spawn } from "node:child_process";
import { join } from "node:path";
import { chromium } from "playwright-core";
import { PATIENCE, PROJECT, until } from "../shared/scratch.mjs";

const QUIET = {
  "workbench.startupEditor": "none",
  "workbench.colorTheme": "Default Dark Modern",
  "workbench.secondarySideBar.defaultVisibility": "hidden",
  "chat.disableAIFeatures": true,
  "telemetry.telemetryLevel": "off",
  "editor.minimap.enabled": false,
  "editor.fontFamily": "DejaVu Sans Mono",
  "git.enabled": false,
  "security.workspace.trust.startupPrompt": "never",
  "terminal.integrated.gpuAcceleration": "off",
};

export function launchChromium(scratch) {
  const offline = [
    "--disable-quic",
    "--no-first-run",
    "--disable-component-update",
    "--disable-sync",
    "--disable-background-networking",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
  ];
  return chromium.launch({
    executablePath: "/usr/bin/chromium",
    args: ["--disable-gpu", ...offline],
    env: scratch.env,
  });
}

export class Code {
  constructor(scratch) {
    this.scratch = scratch;
    this.configure({});
  }

  configure(settings) {
    this.scratch.put("code/User/settings.json", JSON.stringify({ ...QUIET, ...settings }));
  }

  async start({ asksTrust = false, vsix = join(PROJECT, "editors/vscode/dist/aictx.vsix") } = {}) {
    const { folder, env } = this.scratch;
    const folders = ["--user-data-dir", join(folder, "code"), "--extensions-dir", join(folder, "extensions")];
    this.scratch.shell(`EXTENSIONS_GALLERY={} code-server ${folders.join(" ")} --install-extension ${vsix}`);
    const flags = [
      "--bind-addr",
      "127.0.0.1:0",
      "--auth",
      "none",
      "--disable-telemetry",
      "--disable-update-check",
      "--disable-proxy",
    ];
    if (!asksTrust) flags.push("--disable-workspace-trust");
    const server = spawn("code-server", [...flags, ...folders], {
      env: { ...env, EXTENSIONS_GALLERY: "{}" },
    });
    let log = "";
    for (const stream of [server.stdout, server.stderr]) stream.on("data", (text) => (log += text));
    [this.address] = await until(
      "code-server listen",
      () => /http:\/\/127\.0\.0\.1:\d+/.exec(log),
      () => log,
    );
    this.browser = await launchChromium(this.scratch);
    return this;
  }

  /** Opens a folder or a workspace file in a new window. */
  async open(path, looks = { viewport: { width: 1280, height: 720 } }) {
    const page = await this.browser.newPage(looks);
    page.setDefaultTimeout(PATIENCE);
    await page.goto(`${this.address}/?${path.endsWith("workspace") ? "workspace" : "folder"}=${path}`);
    const firstFile = page.locator(".explorer-folders-view .monaco-list-row").first();
    // Now and then code-server's first load shows no files.
    await firstFile.waitFor({ timeout: PATIENCE / 2 }).catch(() => page.reload());
    await firstFile.waitFor();
    return new Window(page);
  }

  async stop() {
    await this.browser?.close();
    this.scratch.remove();
  }
}

class Window {
  constructor(page) {
    this.page = page;
    this.story = page.frameLocator("iframe.webview").frameLocator("#active-frame");
    this.status = page.locator('[id="aictx.aictx.aictx.status"]');
  }

  /** Types into the open picker, and takes the row that holds `row`. */
  async pick(text, row) {
    await this.page.locator(".quick-input-box input").fill(text);
    await this.page.locator(".quick-input-list .monaco-list-row", { hasText: row }).first().click();
  }

  async answer(prompt, text) {
    await this.page.locator(".quick-input-widget", { hasText: prompt }).waitFor();
    await this.page.locator(".quick-input-box input").fill(text);
    await this.page.keyboard.press("Enter");
  }

  async command(title) {
    await this.page.keyboard.press("F1");
    await this.pick(`>${title}`, title);
  }

  async edit(path, line = 1) {
    const name = path.split("/").at(-1);
    await this.page.keyboard.press("F1");
    await this.pick(`${path}:${line}`, name);
    await this.page.locator(".tab.active", { hasText: name }).waitFor();
  }

  /** Runs a line in the integrated terminal, once its shell is integrated. */
  async run(line) {
    await this.command("Terminal: Focus on Terminal View");
    await this.page.locator(".terminal-command-decoration.default").last().waitFor({ state: "attached" });
    await this.page.locator(".xterm-screen").first().click();
    await this.page.keyboard.type(`${line}\n`);
  }

  /** Opens the page on which a restricted folder can be trusted, and returns the button that does it. */
  async trustButton() {
    await this.page.locator(".statusbar").getByText("Restricted Mode").click();
    const button = this.page
      .locator(".workspace-trust-editor")
      .getByRole("button", { name: /^Trust/ })
      .first();
    await button.waitFor();
    return button;
  }

  lens(text) {
    return this.page.locator(".codelens-decoration a:visible", { hasText: text });
  }

  /** Waits until the lens with `text` is drawn right above the line with `code`. */
  async showsLens(text, code) {
    await this.lens(text).waitFor();
    const line = this.page.locator(".view-line", { hasText: code }).first();
    await until(`${text} above ${code}`, async () => {
      const [above, below] = [await this.lens(text).boundingBox(), await line.boundingBox()];
      return above && below && Math.abs(above.y + above.height - below.y) < 10;
    });
  }

  row(text) {
    return this.page.locator(".sidebar .monaco-list-row", { hasText: text });
  }
}
