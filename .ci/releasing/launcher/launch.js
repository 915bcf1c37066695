#!/usr/bin/env node
// Runs the program with this process's arguments and streams, and ends as it ends.

const program = require("../locate.js").locate();
if (!program) {
  const { name } = require("../package.json");
  console.error(
    `aictx: the package ${name}-${process.platform}-${process.arch} is not installed. ` +
      `Install it beside ${name}, or build aictx with cargo if this system has none.`,
  );
  process.exit(127);
}
const words = process.argv.slice(2);
const isWindows = process.platform === "win32";

// From Node 22.15 this process becomes the program, and nothing below runs.
if (!isWindows) process.execve?.(program, [program, ...words], process.env);

const child = require("node:child_process").spawn(program, words, { stdio: "inherit" });
// A terminal sends Ctrl-C to the program itself, and on Windows `kill` would end it at once.
const isInTerminal = [0, 1, 2].some(require("node:tty").isatty);
for (const signal of ["SIGINT", "SIGTERM", "SIGHUP", isWindows ? "SIGBREAK" : "SIGQUIT"]) {
  const arrivesItself = isWindows || (isInTerminal && ["SIGINT", "SIGQUIT"].includes(signal));
  process.on(signal, () => arrivesItself || child.kill(signal));
}
child.on("error", (error) => {
  console.error(`aictx: cannot run ${program}: ${error.message}. Install the package again.`);
  process.exit(126);
});
child.on("exit", (code, signal) => {
  if (!signal) process.exit(code);
  // This status stands if Node ignores the signal.
  process.exitCode = 128 + require("node:os").constants.signals[signal];
  process.removeAllListeners(signal);
  process.kill(process.pid, signal);
});
