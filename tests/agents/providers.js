// A project in which aictx can run each real agent as a provider, against the scripted model.

import { execFile } from "node:child_process";
import { Scratch } from "../shared/scratch.mjs";
import { AGENTS } from "./agents.js";
import { Model } from "./model.js";

export const structured = (input) => ({ name: "StructuredOutput", input });

export async function setUp(t) {
  const [scratch, model] = [new Scratch(), await new Model().start()];
  t.after(() => (model.stop(), scratch.remove()));
  for (const name of ["claude", "codex", "gemini", "opencode"]) {
    AGENTS[name].prepare?.(scratch, model.address);
    Object.assign(scratch.env, AGENTS[name].env(model.address));
  }
  Object.assign(scratch.env, { CLAUDE_CODE_MAX_RETRIES: "0", PYTHONDONTWRITEBYTECODE: "1" });
  scratch.loseSign();
  scratch.shell("git commit --quiet --all --message 'Simplify parsing'");
  /** Not in step, since the model answers from this process. */
  const aictx = (steps, ...words) =>
    new Promise((done) => {
      Object.assign(model, { steps, requests: [] });
      execFile(scratch.program, ["--json", ...words], { cwd: scratch.repo, env: scratch.env }, (_, stdout) =>
        done(JSON.parse(stdout)),
      );
    });
  return { scratch, model, aictx };
}
