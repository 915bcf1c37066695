import assert from "node:assert/strict";
import { test } from "node:test";
import { Client } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { Client as FirstClient } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport as FirstTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { MONEY, Scratch } from "../shared/scratch.mjs";

const ABOUT = { name: "test", version: "1" };
const CLIENTS = {
  "2025-11-25": [() => new FirstClient(ABOUT), FirstTransport],
  "2026-07-28": [
    () => new Client(ABOUT, { versionNegotiation: { mode: { pin: "2026-07-28" } } }),
    StdioClientTransport,
  ],
};

for (const [revision, [create, Transport]] of Object.entries(CLIENTS)) {
  for (const [profile, count] of Object.entries({ core: 10, readonly: 19, standard: 28, full: 36 })) {
    test(`a client of ${revision} calls every tool, resource and prompt of ${profile}`, async (t) => {
      const [scratch, client] = [new Scratch(), create()];
      t.after(() => client.close().then(() => scratch.remove()));
      const { id } = scratch.aictx("memory", "add", "--kind", "failure", "--text", "Loses the sign");
      const { task_id } = scratch.aictx("task", "start", "Round half up");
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
        const known = { id: name.includes("task") ? task_id : id, at: `${MONEY}:5`, goal: "Round half up" };
        const example = (key) => [key, known[key] ?? inputSchema.properties[key].enum?.[0] ?? "parse_amount"];
        const given = Object.fromEntries(inputSchema.required.map(example));
        if (name === "aictx_task_update") given.json_patch = { next_action: "Test it" };
        const result = await client.callTool({ name, arguments: given });
        assert.equal(result.structuredContent.ok, true, `${name}: ${result.content[0].text}`);
        assert.deepEqual(JSON.parse(result.content[0].text), result.structuredContent);
      }
      const { resources } = await client.listResources();
      assert.equal(resources.length, 12);
      for (const { uri } of resources)
        assert.ok((await client.readResource({ uri })).contents[0].text.length > 2, uri);
      const { prompts } = await client.listPrompts();
      assert.equal(prompts.length, 5);
      for (const { name } of prompts)
        assert.match((await client.getPrompt({ name })).messages[0].content.text, /aictx/);
    });
  }
}
