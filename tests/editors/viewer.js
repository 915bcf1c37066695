// The viewer in Chromium, and a repository with something on each of its pages.

import { spawn } from "node:child_process";
import { once } from "node:events";
import { createInterface } from "node:readline";
import { HOSTILE, MONEY } from "../shared/scratch.mjs";

export async function serve(scratch) {
  const server = spawn(scratch.program, ["serve", "--port", "0"], { cwd: scratch.repo, env: scratch.env });
  const { url, token } = JSON.parse((await once(createInterface(server.stdout), "line"))[0]);
  return `${url}/?token=${token}`;
}

export function addRuns(scratch) {
  const command = [
    "sh",
    "-c",
    `sed -i 's/return (int/return sign * (int/' ${MONEY}; echo "Put the sign back. $0"`,
    HOSTILE,
  ];
  scratch.put("home/.aictx/config.json", JSON.stringify({ providers: { script: { command } } }));
  scratch.aictx("job", "run", "--provider", "script", "--wait", "Keep the sign");
  scratch.aictx("session", "run", "--provider", "script", "--name", "Signs", "Keep the sign");
}
