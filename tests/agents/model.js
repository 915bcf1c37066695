// A scripted model, in the four wire formats that the agents speak. Each request that offers tools
// gets the next step: `{ name, input }` calls a tool, and `{ text }` ends the turn. A step that is a
// function makes one of those from the request. With `endsAfter`, a promise, Claude Code gets a text
// at once and its end only later.

import { once } from "node:events";
import { STATUS_CODES, createServer } from "node:http";

const USAGE = { input_tokens: 1, output_tokens: 1, total_tokens: 2 };

function anthropic({ name, input, text }, id) {
  const message = { id, type: "message", role: "assistant", model: "scripted", content: [], usage: USAGE };
  const block = name ? { type: "tool_use", id, name, input: {} } : { type: "text", text: "" };
  const delta = name
    ? { type: "input_json_delta", partial_json: JSON.stringify(input) }
    : { type: "text_delta", text };
  return [
    { type: "message_start", message },
    { type: "content_block_start", index: 0, content_block: block },
    { type: "content_block_delta", index: 0, delta },
    { type: "content_block_stop", index: 0 },
    { type: "message_delta", delta: { stop_reason: name ? "tool_use" : "end_turn" }, usage: USAGE },
    { type: "message_stop" },
  ];
}

function responses({ name, namespace, input, text }, id) {
  const call =
    typeof input === "string"
      ? { type: "custom_tool_call", call_id: id, name, input }
      : { type: "function_call", call_id: id, name, namespace, arguments: JSON.stringify(input) };
  const item = name
    ? call
    : { type: "message", id, role: "assistant", content: [{ type: "output_text", text }] };
  return [
    { type: "response.created", response: { id } },
    { type: "response.output_item.done", item },
    { type: "response.completed", response: { id, usage: USAGE } },
  ];
}

function gemini({ name, input, text }) {
  const parts = [name ? { functionCall: { name, args: input } } : { text }];
  return [
    {
      candidates: [{ content: { role: "model", parts }, finishReason: "STOP" }],
      usageMetadata: { promptTokenCount: 1, candidatesTokenCount: 1, totalTokenCount: 2 },
    },
  ];
}

function chat({ name, input, text }, id) {
  const call = { index: 0, id, type: "function", function: { name, arguments: JSON.stringify(input) } };
  const chunk = (delta, finish_reason) => ({
    id,
    object: "chat.completion.chunk",
    created: 1,
    model: "scripted",
    usage: { prompt_tokens: 1, completion_tokens: 1, total_tokens: 2 },
    choices: [{ index: 0, delta, finish_reason }],
  });
  return [
    chunk({ role: "assistant", ...(name ? { tool_calls: [call] } : { content: text }) }, null),
    chunk({}, name ? "tool_calls" : "stop"),
    "[DONE]",
  ];
}

const FORMATS = [
  [/\/messages(\?|$)/, anthropic],
  [/\/responses$/, responses],
  [/:streamGenerateContent/, gemini],
  [/\/chat\/completions$/, chat],
];

export class Model {
  steps = [];
  /** The bodies of the requests that got a step. */
  requests = [];
  count = 0;
  /** An HTTP status with which to turn every request down. */
  refusal;

  async start() {
    this.server = createServer((request, response) => this.answer(request, response)).listen(0, "127.0.0.1");
    await once(this.server, "listening");
    this.address = `http://127.0.0.1:${this.server.address().port}`;
    return this;
  }

  async answer(request, response) {
    const text = Buffer.concat(await request.toArray()).toString();
    const format = FORMATS.find(([path]) => request.method === "POST" && path.test(request.url))?.[1];
    if (!format) return response.writeHead(404).end("{}");
    if (this.refusal) {
      const error = { code: this.refusal, type: "error", message: STATUS_CODES[this.refusal] };
      return response
        .writeHead(this.refusal, { "content-type": "application/json" })
        .end(JSON.stringify({ error }));
    }
    const isMain = JSON.parse(text).tools?.length > 0;
    if (isMain) this.requests.push(text);
    response.writeHead(200, { "content-type": "text/event-stream" });
    const step = (isMain && this.steps.shift()) || { text: "Done." };
    for (const event of format(typeof step === "function" ? step(text) : step, `call_${++this.count}`)) {
      if (event.type === "content_block_stop") await step.endsAfter;
      const name = event.type ? `event: ${event.type}\n` : "";
      response.write(`${name}data: ${typeof event === "string" ? event : JSON.stringify(event)}\n\n`);
    }
    response.end();
  }

  stop() {
    this.server.closeAllConnections();
    this.server.close();
  }
}
