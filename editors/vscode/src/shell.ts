// Writes the line that runs a command through `aictx run`, in the syntax of the terminal's shell.

import { win32 } from "node:path";

/** A shell's name, such as `bash` or `pwsh`, from its path on any system. */
export function nameOf(shell: string): string {
  return win32.basename(shell.toLowerCase(), ".exe");
}

/** A line that records itself, from any folder. The server ignores it if shell integration reports it as well. */
export function throughAictx(shell: string, program: string, command: string, folder: string): string {
  const words = command.split(" ");
  const needsShell = !words.every(isPlain) || words[0]?.includes("=");
  const start = [program, "run", "--repo", folder, "--"];
  const name = nameOf(shell);
  if (name !== "pwsh" && name !== "powershell") {
    return [...start, ...(needsShell ? ["sh", "-c", command] : words)].map(quoteForPosix).join(" ");
  }
  // Windows PowerShell 5 passes an argument's double quotes on without escaping them.
  const script = name === "powershell" ? command.replace(/(\\*)"/g, '$1$1\\"') : command;
  const line = [...start, ...(needsShell ? [name, "-NoProfile", "-Command", script] : words)];
  return `& ${line.map(quoteForPowerShell).join(" ")}`;
}

function isPlain(word: string): boolean {
  return /^[\w./:,@+-][\w./:=,@+-]*$/.test(word);
}

/** Backslashes go outside the quotes too, because fish reads them inside. */
function quoteForPosix(word: string): string {
  return isPlain(word) ? word : `'${word.replace(/['\\]/g, "'\\$&'")}'`;
}

/** PowerShell takes typographic quotes for plain ones, and gives a meaning to `--`, `,` and `@`. */
function quoteForPowerShell(word: string): string {
  return /^[a-z]+$/i.test(word) ? word : `'${word.replace(/['\u2018-\u201b]/g, "$&$&")}'`;
}
