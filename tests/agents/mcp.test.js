import assert from "node:assert/strict";
import { test } from "node:test";
import { Client } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { Client as FirstClient } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport as FirstTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { MONEY, Scratch } from "../shared/scratch.mjs";

const ABOUT = { name: "test", version: "1" };
const TEXTS =
  "problem domain_name issue topic model_name time_frame operation hypothesis claim stage decision artifact task problem_definition thought";
/** One that every move takes. */
const PRODUCT = {
  ...Object.fromEntries(TEXTS.split(" ").map((key) => [key, "x"])),
  algorithm_type: "mdp",
  components: ["src"],
  sources: ["a", "b"],
  findings: ["a"],
};
const CLIENTS = {
  "2025-11-25": [() => new FirstClient(ABOUT), FirstTransport],
  "2026-07-28": [
    () => new Client(ABOUT, { versionNegotiation: { mode: { pin: "2026-07-28" } } }),
    StdioClientTransport,
  ],
};

for (const [revision, [create, Transport]] of Object.entries(CLIENTS)) {
  for (const [profile, count] of Object.entries({ core: 13, readonly: 24, standard: 35, full: 89 })) {
    test(`a client of ${revision} calls every tool, resource and prompt of ${profile}`, async (t) => {
      const [scratch, client] = [new Scratch(), create()];
      t.after(() => client.close().then(() => scratch.remove()));
      const { id } = scratch.aictx("memory", "add", "--kind", "failure", "--text", "Loses the sign");
      const { task_id } = scratch.aictx("task", "start", "Round half up");
      scratch.put(
        "home/.aictx/config.json",
        JSON.stringify({
          default_provider: "echo",
          providers: { echo: { command: ["sh", "-c", "echo x >>notes"] } },
        }),
      );
      const ids = { task: task_id, memory: id, recipe: "mine", session: "parse_amount" };
      const more = {
        aictx_task_update: { json_patch: { next_action: "Test it" } },
        aictx_memory_resolve: { id },
        aictx_observe: { command: "true" },
        aictx_memory_forget: { ids: [id] },
        aictx_job_run: { mode: "diff", wait: true },
        aictx_recipe_add: { prompt: "Tidy up" },
        aictx_recipe_run: { wait: true },
      };
      const server = {
        command: scratch.program,
        args: ["mcp-server", "--profile", profile],
        cwd: scratch.repo,
        env: scratch.env,
      };
      await client.connect(new Transport(server));

      const { tools } = await client.listTools();
      assert.equal(tools.length, count);
      for (const { name, inputSchema } of tools) {
        const known = { id: ids[name.split("_")[1]], at: `${MONEY}:5`, goal: "Round half up" };
        const example = (key) => [key, known[key] ?? inputSchema.properties[key].enum?.[0] ?? "parse_amount"];
        const given = { ...Object.fromEntries(inputSchema.required.map(example)), ...more[name] };
        if (name === "aictx_think") given.task = "Why?";
        if (given.work_product) given.work_product = PRODUCT;
        if (inputSchema.properties.headless) given.task = "parse_amount";
        if (inputSchema.properties.session)
          given.session = name === "aictx_session_run" ? undefined : ids.session;
        if (name === "aictx_recipe_run") scratch.aictx("recipe", "add", "mine", "--prompt", "Tidy up");
        const result = await client.callTool({ name, arguments: given });
        assert.equal(result.structuredContent.ok, true, `${name}: ${result.content[0].text}`);
        ids.job ??= result.structuredContent.job_id;
        assert.deepEqual(JSON.parse(result.content[0].text), result.structuredContent);
      }
      const { resources } = await client.listResources();
      assert.equal(resources.length, profile === "full" ? 15 : 13);
      if (profile === "full") {
        const read = async (uri) => JSON.parse((await client.readResource({ uri })).contents[0].text);
        const [{ job_id }] = (await read("aictx://jobs?limit=1")).jobs;
        const page = await read(`aictx://jobs/${job_id}/events?cursor=1&limit=1`);
        assert.deepEqual([page.events[0].status, page.next_cursor], ["running", 2]);
        assert.equal((await read(`aictx://jobs/${job_id}/progress?limit=1`)).job_id, job_id);
        const [{ text, mimeType }] = (await client.readResource({ uri: `aictx://jobs/${job_id}/viewer` }))
          .contents;
        assert.equal(mimeType, "text/html");
        assert.doesNotMatch(text, /<(script|a|form|input|link)\b/);
      }
      for (const { uri } of resources)
        assert.ok((await client.readResource({ uri })).contents[0].text.length > 2, uri);
      const { prompts } = await client.listPrompts();
      assert.equal(prompts.length, 5);
      for (const { name } of prompts)
        assert.match((await client.getPrompt({ name })).messages[0].content.text, /aictx/);
    });
  }
}
