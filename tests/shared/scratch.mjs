// A copy of the ledger project, with a home and an environment of its own.

import { execFileSync, spawnSync } from "node:child_process";
import fs from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join, resolve } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";

export const PROJECT = resolve(import.meta.dirname, "../..");
export const MONEY = "src/ledger/money.py";
export const TESTS = "python3 -B -m unittest tests.test_money";
export const LOOP = `while true; do ${TESTS}; sleep 1; done`;
export const FAILURE = "AssertionError: 150 != -150";
/** Text that would be a link, an image, an icon, HTML or an escape, were it not kept as text. */
export const HOSTILE = "[x](command:workbench.action.quit) ![](i.png) <img src=i.png> $(bug) \x1b[31m%f";

export const PATIENCE = Number(process.env.PATIENCE ?? 90_000);

/** Asks until `probe` gives something. Only a fault makes it wait long. */
export async function until(what, probe, seen = () => "") {
  for (const end = Date.now() + PATIENCE; Date.now() < end; await sleep(50)) {
    const found = await probe();
    if (found) return found;
  }
  throw new Error(`never saw ${what}\n${await seen()}`);
}

/** Whether a command line is a language server's. An editor may first try `lsp --help`. */
export const isServer = (words) => words[1] === "lsp" && !words.includes("--help");

export class Scratch {
  constructor() {
    this.folder = fs.realpathSync(fs.mkdtempSync(join(tmpdir(), "editors-")));
    this.home = join(this.folder, "home");
    this.program = join(this.folder, "bin/aictx");
    fs.mkdirSync(dirname(this.program));
    fs.symlinkSync(process.env.AICTX, this.program);
    this.put(
      "home/.gitconfig",
      "[user]\nname = Test\nemail = test@example.com\n[init]\ndefaultBranch = main\n",
    );
    this.put("home/.bashrc", "PS1='$ '\n");
    const PATH = `${dirname(this.program)}:${process.env.PROGRAMS}:/usr/bin:/bin`;
    this.put("home/.profile", `PATH=${PATH}\n`);
    this.env = {
      HOME: this.home,
      PATH,
      LANG: "C.UTF-8",
      SHELL: "/bin/bash",
      COLORTERM: "truecolor",
      PROJECT,
    };
    this.repo = this.addRepo("ledger");
  }

  addRepo(name) {
    const repo = join(this.folder, name);
    fs.cpSync(join(PROJECT, "tests/fixtures/ledger"), repo, { recursive: true });
    this.shell("git init --quiet && git add --all && git commit --quiet --message Start", repo);
    return repo;
  }

  put(path, text) {
    const file = resolve(this.folder, path);
    fs.mkdirSync(dirname(file), { recursive: true });
    fs.writeFileSync(file, text);
    return file;
  }

  shell(line, cwd = this.repo) {
    return execFileSync("bash", ["-c", line], { cwd, env: this.env, encoding: "utf8", stdio: "pipe" });
  }

  aictx(...words) {
    return JSON.parse(execFileSync(this.program, [...words, "--json"], { cwd: this.repo, env: this.env }));
  }

  records(...filter) {
    return this.aictx("memory", "list", ...filter).records;
  }

  loseSign() {
    this.shell(`sed -i 's/return sign \\* (/return (/' ${MONEY}`);
  }

  restoreSign() {
    this.shell(`sed -i 's/return (int/return sign * (int/' ${MONEY}`);
  }

  runTests() {
    return spawnSync(this.program, ["run", "--", ...TESTS.split(" ")], { cwd: this.repo, env: this.env })
      .status;
  }

  /** Records a real failure of `parse_amount` from the command line. */
  fail() {
    this.loseSign();
    if (this.runTests() !== 1) throw new Error("the tests did not fail");
  }

  /** The processes that descend from this scratch folder's programs, known by their home. */
  processes() {
    const read = (id, part) => fs.readFileSync(`/proc/${id}/${part}`, "utf8").split("\0");
    return fs.readdirSync("/proc").flatMap((id) => {
      try {
        return read(id, "environ").includes(`HOME=${this.home}`)
          ? [{ id: Number(id), words: read(id, "cmdline") }]
          : [];
      } catch {
        return [];
      }
    });
  }

  servers() {
    return this.processes()
      .filter(({ words }) => isServer(words))
      .map(({ id }) => id);
  }

  /** Kills the language server, and waits for the editor to start another. */
  async crash() {
    const before = this.servers();
    for (const id of before) process.kill(id, "SIGKILL");
    await until("a new server", () => this.servers().some((id) => !before.includes(id)));
  }

  remove() {
    for (const { id } of this.processes()) spawnSync("kill", ["-KILL", String(id)]);
    fs.rmSync(this.folder, { recursive: true, force: true, maxRetries: 10 });
  }
}
