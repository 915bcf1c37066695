// Written by `aictx init`, which replaces this file whole. It passes opencode 1's events to `aictx hook`.

import { spawn } from "node:child_process";
import { existsSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { delimiter, isAbsolute, join } from "node:path";

/** On Windows, npm installs a batch file, which only cmd runs. The current folder is not searched. */
function start(words, options) {
  if (process.platform !== "win32") return spawn("aictx", words, options);
  const program = (process.env.PATH ?? "")
    .split(delimiter)
    .filter(isAbsolute)
    .flatMap((folder) => [join(folder, "aictx.exe"), join(folder, "aictx.cmd")])
    .find(existsSync);
  if (!program) throw new Error("aictx is not on PATH");
  const hidden = { ...options, windowsHide: true };
  if (program.endsWith(".exe")) return spawn(program, words, hidden);
  return spawn(`"${program}" ${words.join(" ")}`, { ...hidden, shell: true });
}

export const Aictx = async ({ directory, worktree }) => {
  /** Gives the notes for the model, if there are any. It never fails. */
  const hook = (event, session_id, fields = {}) =>
    new Promise((done) => {
      const child = start(["hook", "opencode", event], { stdio: ["pipe", "pipe", "ignore"] });
      let reply = "";
      child.stdout.on("data", (text) => (reply += text));
      child.on("error", () => done());
      child.on("close", () => done(reply));
      child.stdin.on("error", () => {});
      child.stdin.end(JSON.stringify({ session_id, cwd: directory, ...fields }));
    })
      .then((reply) => JSON.parse(reply).additionalContext)
      .catch(() => undefined);
  const said = new Map();

  return {
    // An AGENTS.md that aictx wrote for another agent would otherwise hide the project's CLAUDE.md.
    config: async (config) => {
      const text = await readFile(`${worktree}/AGENTS.md`, "utf8").catch(() => "");
      if (/^\s*<!-- AICTX:START -->[^]*<!-- AICTX:END -->\s*$/.test(text))
        (config.instructions ??= []).push(`${worktree}/CLAUDE.md`);
    },
    "chat.message": async ({ sessionID }, { parts }) => {
      const typed = parts.filter((part) => part.type === "text" && !part.synthetic);
      const notes = await hook("chat.message", sessionID, {
        prompt: typed.map(({ text }) => text).join("\n"),
      });
      if (notes && typed[0]) parts.push({ ...typed[0], id: `${typed[0].id}a`, text: notes, synthetic: true });
    },
    "tool.execute.before": async ({ tool, sessionID, callID }, { args }) => {
      if (tool !== "bash" && !tool.includes("aictx")) return;
      await hook("tool.execute.before", sessionID, {
        tool_name: tool,
        tool_use_id: callID,
        tool_input: args,
      });
    },
    "tool.execute.after": async ({ tool, sessionID, callID, args }, result) => {
      const { exit: exit_code, outputPath } = result.metadata ?? {};
      const tool_response = tool === "bash" ? { output: result.output, exit_code, outputPath } : {};
      const call = { tool_name: tool, tool_use_id: callID, tool_input: args, tool_response };
      const notes = await hook("tool.execute.after", sessionID, call);
      if (notes) result.output += `\n\n${notes}`;
    },
    "experimental.text.complete": async ({ sessionID }, { text }) => void said.set(sessionID, text),
    event: async ({ event: { type, properties } }) => {
      if (type !== "session.idle" && type !== "session.compacted") return;
      await hook(type, properties.sessionID, { last_assistant_message: said.get(properties.sessionID) });
      said.delete(properties.sessionID);
    },
  };
};
