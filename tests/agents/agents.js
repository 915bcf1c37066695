// How each real agent is pointed at the scripted model and run without a terminal, and its names for tools.

import assert from "node:assert/strict";
import { networkInterfaces } from "node:os";

const KEY = "dummy";
export const BROKEN = '    return (int(whole) * 100 + int(frac.ljust(2, "0")))';
export const MENDED = BROKEN.replace("return", "return sign *");

export function requireLoopbackOnly() {
  assert.deepEqual(Object.keys(networkInterfaces()), ["lo"], "run this through tests/agents/run");
}

export const AGENTS = {
  claude: {
    env: (address) => ({
      ANTHROPIC_BASE_URL: address,
      ANTHROPIC_API_KEY: KEY,
      CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "1",
    }),
    words: (prompt) => ["-p", prompt, "--allowedTools", "Bash,Read,Edit,mcp__aictx"],
    shell: (command) => ({ name: "Bash", input: { command } }),
    read: (file_path) => ({ name: "Read", input: { file_path } }),
    edit: (file_path, old_string, new_string) => ({
      name: "Edit",
      input: { file_path, old_string, new_string },
    }),
    mcp: (tool, input) => ({ name: `mcp__aictx__${tool}`, input }),
  },
  codex: {
    env: () => ({ SCRIPTED_KEY: KEY }),
    prepare: (scratch, address) =>
      scratch.put(
        "home/.codex/config.toml",
        `model = "gpt-5.5"\nmodel_provider = "scripted"\n[model_providers.scripted]\nname = "scripted"\nbase_url = "${address}/v1"
env_key = "SCRIPTED_KEY"\n[projects."${scratch.repo}"]\ntrust_level = "trusted"\n`,
      ),
    // Nobody is there to approve the hooks, and its sandbox cannot nest in the test's namespace.
    words: (prompt) => ["exec", "--dangerously-bypass-hook-trust", "--sandbox", "danger-full-access", prompt],
    shell: (cmd) => ({ name: "exec_command", input: { cmd, login: false, yield_time_ms: 30_000 } }),
    read: (path) => AGENTS.codex.shell(`sed -n 1,20p ${path}`),
    edit: (path, before, after) => ({
      name: "apply_patch",
      input: `*** Begin Patch\n*** Update File: ${path}\n@@\n-${before}\n+${after}\n*** End Patch\n`,
    }),
    mcp: (name, input) => ({ namespace: "mcp__aictx", name, input }),
  },
  gemini: {
    env: (address) => ({
      GOOGLE_GEMINI_BASE_URL: address,
      GEMINI_API_KEY: KEY,
      GEMINI_CLI_TRUST_WORKSPACE: "true",
    }),
    prepare: (scratch) =>
      scratch.put(
        "home/.gemini/settings.json",
        JSON.stringify({
          security: { auth: { selectedType: "gemini-api-key" } },
          privacy: { usageStatisticsEnabled: false },
        }),
      ),
    words: (prompt) => ["--model", "gemini-2.5-pro", "--approval-mode", "yolo", "-p", prompt],
    shell: (command) => ({ name: "run_shell_command", input: { command } }),
    read: (file_path) => ({ name: "read_file", input: { file_path } }),
    edit: (file_path, old_string, new_string) => ({
      name: "replace",
      input: { file_path, instruction: "Replace it", old_string, new_string },
    }),
    mcp: (tool, input) => ({ name: `mcp_aictx_${tool}`, input }),
  },
  copilot: {
    env: (address) => ({
      COPILOT_PROVIDER_BASE_URL: `${address}/v1`,
      COPILOT_PROVIDER_API_KEY: KEY,
      COPILOT_MODEL: "scripted",
      COPILOT_OFFLINE: "true",
      GITHUB_COPILOT_PROMPT_MODE_REPO_HOOKS: "true",
      GITHUB_COPILOT_PROMPT_MODE_WORKSPACE_MCP: "true",
    }),
    words: (prompt) => ["--allow-all-tools", "--no-auto-update", "-p", prompt],
    shell: (command) => ({ name: "bash", input: { command, description: "Run it" } }),
    read: (path) => ({ name: "view", input: { path } }),
    edit: (path, old_str, new_str) => ({ name: "edit", input: { path, old_str, new_str } }),
    mcp: (tool, input) => ({ name: `aictx-${tool}`, input }),
  },
  opencode: {
    env: () => ({
      OPENCODE_DISABLE_MODELS_FETCH: "1",
      OPENCODE_DISABLE_AUTOUPDATE: "1",
      npm_config_offline: "true",
    }),
    prepare: (scratch, address) => {
      const scripted = {
        npm: "@ai-sdk/openai-compatible",
        options: { baseURL: `${address}/v1`, apiKey: KEY },
        models: { one: {} },
      };
      scratch.put(
        "home/.config/opencode/opencode.json",
        JSON.stringify({ model: "scripted/one", provider: { scripted } }),
      );
    },
    words: (prompt) => ["run", prompt],
    shell: (command) => ({ name: "bash", input: { command, description: "Run it" } }),
    read: (filePath) => ({ name: "read", input: { filePath } }),
    edit: (filePath, oldString, newString) => ({ name: "edit", input: { filePath, oldString, newString } }),
    mcp: (tool, input) => ({ name: `aictx_${tool}`, input }),
  },
};
