// Chooses the program: that of the setting, else the first on PATH that can serve, else the extension's own.
// PATH comes before our own so that the editor runs the same version as agents' hooks and the shell.

import { execFile } from "node:child_process";
import { existsSync } from "node:fs";
import { createRequire } from "node:module";
import { homedir } from "node:os";
import { delimiter, dirname, isAbsolute, join } from "node:path";
import * as vscode from "vscode";

const IS_WINDOWS = process.platform === "win32";
const FILE = IS_WINDOWS ? "aictx.exe" : "aictx";
const NPM_PACKAGE = "aictx-lsp";

export type Choice = { program: string; fault?: undefined } | { fault: string };

/** If the choice is the extension's own copy, integrated terminals get it at the end of their PATH. */
export async function chooseProgram(context: vscode.ExtensionContext): Promise<Choice> {
  const setting = vscode.workspace.getConfiguration("aictx").get("path", "");
  const name = setting.replace(/^~(?=[/\\])/, homedir()) || "aictx";
  const own = context.asAbsolutePath(join("bin", FILE));
  const candidates = locate(name);
  if (name === "aictx" && existsSync(own)) candidates.push(own);
  const choice = await firstThatServes(candidates, name);

  const terminals = context.environmentVariableCollection;
  if (choice.fault === undefined && choice.program === own) {
    terminals.description = "Makes the aictx command available";
    // A login shell's profile may set PATH anew, so it is added once more after that.
    const when = { applyAtProcessCreation: true, applyAtShellIntegration: true };
    terminals.append("PATH", delimiter + dirname(own), when);
  } else {
    terminals.clear();
  }
  return choice;
}

/** The files that a name or a path may mean. A relative folder on PATH is left out. */
function locate(name: string): string[] {
  const folders = (process.env.PATH ?? "").split(delimiter).filter((folder) => isAbsolute(folder));
  const paths = /[/\\]/.test(name) ? [fromHome(name)] : folders.map((folder) => join(folder, name));
  return [...new Set(IS_WINDOWS ? paths.flatMap(onWindows) : paths)].filter((path) => existsSync(path));
}

function fromHome(path: string): string {
  return isAbsolute(path) ? path : join(homedir(), path);
}

/** Node cannot start npm's `aictx.cmd` without a shell, so this finds the program behind it. */
function onWindows(path: string): string[] {
  const stem = path.replace(/\.(exe|cmd|ps1)$/i, "");
  if (!existsSync(`${stem}.cmd`)) return [`${stem}.exe`];
  try {
    const launcher = createRequire(path).resolve(`${NPM_PACKAGE}/package.json`);
    return [
      `${stem}.exe`,
      createRequire(launcher).resolve(`${NPM_PACKAGE}-win32-${process.arch}/bin/${FILE}`),
    ];
  } catch {
    return [`${stem}.exe`];
  }
}

async function firstThatServes(candidates: string[], name: string): Promise<Choice> {
  let fault = `"${name}" was not found`;
  for (const program of candidates) {
    const problem = await problemOf(program);
    if (!problem) return { program };
    fault = `"${program}" ${problem}`;
  }
  return { fault };
}

/** Why a program cannot serve, if it cannot. */
function problemOf(program: string): Promise<string | undefined> {
  return new Promise<string | undefined>((done) => {
    execFile(program, ["lsp", "--help"], { cwd: homedir(), timeout: 20_000, windowsHide: true }, (error) => {
      if (!error) done(undefined);
      else if (typeof error.code === "number") done("has no language server; it may be the Python tool");
      else done(`does not run (${error.code ?? error.signal ?? "unknown cause"})`);
    });
  }).catch((error: unknown) => `does not run (${String(error)})`);
}
