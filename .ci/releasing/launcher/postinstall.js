// Puts the program in the launcher's place, so that a hook does not wait for Node to start.
// The launcher still works wherever this is skipped or fails.

const { linkSync, renameSync } = require("node:fs");
const { join } = require("node:path");

const program = require("./locate.js").locate();
// On Windows, and with other package managers, the command is a script that passes the launcher to Node.
const isLinked = process.platform !== "win32" && process.env.npm_config_user_agent?.startsWith("npm/");
if (program && isLinked) {
  const launcher = join(__dirname, "bin/aictx");
  try {
    linkSync(program, `${launcher}.new`);
    renameSync(`${launcher}.new`, launcher);
  } catch (error) {
    console.warn(`aictx will start through Node, which is slower: ${error.message}`);
  }
}
