// The viewer in Chromium, and the things that tests put on its pages.

import { spawn } from "node:child_process";
import { once } from "node:events";
import { createInterface } from "node:readline";
import { MONEY, PATIENCE } from "../shared/scratch.mjs";
import { launchChromium } from "./code.js";

export class Viewer {
  /** What the pages have asked for, and what the browser has logged. */
  requested = [];
  complaints = [];

  constructor(scratch) {
    this.scratch = scratch;
  }

  /** `env` is added to the server's environment. */
  async start(env = {}, looks = {}) {
    const { program, repo } = this.scratch;
    const server = spawn(program, ["serve", "--port", "0"], {
      cwd: repo,
      env: { ...this.scratch.env, ...env },
    });
    Object.assign(this, JSON.parse((await once(createInterface(server.stdout), "line"))[0]));
    this.browser = await launchChromium(this.scratch);
    this.page = await this.browser.newPage(looks);
    this.page.setDefaultTimeout(PATIENCE);
    this.page.on("request", (request) => this.requested.push(request.url()));
    this.page.on("console", (message) => this.complaints.push(message.text()));
    return this;
  }

  /** Returns the response. */
  open(path = "/", query = {}) {
    return this.page.goto(`${this.url}${path}?${new URLSearchParams({ token: this.token, ...query })}`);
  }

  async follow(name, within = this.page) {
    await Promise.all([this.page.waitForEvent("load"), within.getByRole("link", { name }).first().click()]);
  }

  async search(text) {
    await this.page.getByRole("searchbox").fill(text);
    await Promise.all([this.page.waitForEvent("load"), this.page.keyboard.press("Enter")]);
  }

  /** The text as a reader sees it: with its line breaks, and without what is hidden or folded. */
  text(selector = "main") {
    return this.page.locator(selector).first().innerText();
  }

  texts(selector) {
    return this.page.locator(selector).allInnerTexts();
  }

  /** The value beside a label. */
  fact(label) {
    return this.text(`dt:text-is("${label}") + dd`);
  }

  async stop() {
    await this.browser?.close();
    this.scratch.remove();
  }
}

/** Adds the provider `script`, which runs a shell script. `$0` is `word`. */
export function setProvider(scratch, script, word = "sh") {
  const command = ["sh", "-c", script, word];
  scratch.put("home/.aictx/config.json", JSON.stringify({ providers: { script: { command } } }));
}

export function addRuns(scratch, answer = "") {
  setProvider(
    scratch,
    `sed -i 's/return (int/return sign * (int/' ${MONEY}; echo "Put the sign back. $0"`,
    answer,
  );
  scratch.aictx("job", "run", "--provider", "script", "--wait", "Keep the sign");
  scratch.aictx("session", "run", "--provider", "script", "--name", "Signs", "Keep the sign");
}

/** `make` is called with each number from 1 to `count`. */
export function numbered(count, make) {
  return Array.from({ length: count }, (_, index) => make(index + 1));
}
