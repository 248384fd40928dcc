import assert from "node:assert/strict";
import { EventEmitter, once } from "node:events";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import { inspect } from "node:util";
import { generateText, stepCountIs, tool } from "ai";
import { MockLanguageModelV3 } from "ai/test";
import { z } from "zod";
import { Gate, NotExecuted, Refusal } from "../../../runtime/guard/typescript/src/index.js";
import { answer, Bot, falseGate, tokenOf, url, type Handler } from "./rig.js";

const answers = JSON.parse(readFileSync("testdata/guard-answers.json", "utf8")) as { permit: string; malformed: string[] };
const echo = (args: object) => args;
const mustNotRun = (_args: object, _options?: { signal?: AbortSignal }): never => assert.fail("the tool ran");
const denied = (reason: string) => ({ name: "Refusal", reason, ran: false });
const permitting = (finish: Handler): Handler => (response, path, body) =>
  path.endsWith("/finish") ? finish(response, path, body) : void response.end(answers.permit);

/** A model that makes these calls, one a step, and then stops. */
function modelThatCalls(...calls: [string, object][]): MockLanguageModelV3 {
  const usage = { inputTokens: { total: 1, noCache: 1, cacheRead: 0, cacheWrite: 0 }, outputTokens: { total: 1, text: 1, reasoning: 0 } };
  return new MockLanguageModelV3({
    doGenerate: () => {
      const [toolName, input] = calls.shift() ?? [];
      return Promise.resolve({
        content: toolName ? [{ type: "tool-call", toolCallId: `c${calls.length}`, toolName, input: JSON.stringify(input) }] : [],
        finishReason: { unified: toolName ? "tool-calls" : "stop", raw: undefined },
        usage,
        warnings: [],
      });
    },
  });
}

await test("the AI SDK's model is given results and refusals", async () => {
  const { gate } = new Bot();
  const inputSchema = z.object({ text: z.string(), limit: z.number().optional() });
  const sendMail = ({ text }: { text: string }) => `sent ${text}`;
  const tools = {
    search: tool({ inputSchema, execute: gate.guard("search", ({ text, limit }, { toolCallId }) => `${limit} of ${text.toUpperCase()} for ${toolCallId}`) }),
    mail: tool({ inputSchema, execute: gate.guard("mail", sendMail) }),
  };
  const model = modelThatCalls(["search", { text: "a" }], ["search", { text: "a", limit: 51 }], ["mail", { text: "a" }]);
  await generateText({ model, tools, prompt: "go", stopWhen: stepCountIs(9) });
  const seen = model.doGenerateCalls.at(-1)!.prompt.flatMap((m) => (m.role === "tool" ? m.content : [])).map((p) => JSON.stringify("output" in p && p.output));
  assert.equal(seen.length, 3);
  assert.equal(seen[0], '{"type":"text","value":"10 of A for c2"}');
  assert.match(seen[1]!, /^{"type":"error-text","value":"ctrlc: denied: no_matching_rule.*Do not retry/);
  assert.match(seen[2]!, /^{"type":"error-text","value":"ctrlc: waiting for approval apr_.*approval_required/);
});

await test("the AI SDK's signal ends a wait, and the approval is left for the next call", async () => {
  const [bot, stop] = [new Bot(), new AbortController()];
  let runs = 0;
  const mail = bot.gate.guard("mail", () => ++runs, { waitMs: Infinity });
  const tools = { mail: tool({ inputSchema: z.object({}), execute: mail }) };
  const generating = generateText({ model: modelThatCalls(["mail", {}]), tools, prompt: "go", abortSignal: stop.signal }).catch(() => undefined);
  const approval = await bot.nextApproval();
  stop.abort();
  await generating;
  await answer(approval, "approve");
  assert.equal(await mail({}), 1);
  assert.deepEqual(await bot.logged("outcome", "outcome"), ["committed"]);
});

await test("a call waits for a person's answer, for as long as it may", async () => {
  const bot = new Bot();
  const args = { to: "a" };
  const approved = bot.gate.guard("mail", echo, { waitMs: Infinity })(args);
  const approval = await bot.nextApproval();
  args.to = "changed while it waited";
  await answer(approval, "approve");
  assert.deepEqual(await approved, { to: "a" });

  const rejected = bot.gate.guard("mail", mustNotRun, { waitMs: Infinity, onRefusal: (r) => r.reason })({ to: "b" });
  await answer(await bot.nextApproval(1), "reject");
  assert.equal(await rejected, "approval_rejected");
  await assert.rejects(bot.gate.guard("mail", mustNotRun, { waitMs: 20 })({ to: "c" }), { ...denied("approval_required"), approval: /^apr_/ });
});

await test("a result gives facts, and one that cannot be sent gives none", async () => {
  for (const more of [1, 2n ** 62n, new Date(0), NaN, "\ud800", "x".repeat(9 << 20)]) {
    const { gate } = new Bot();
    const orders = gate.guard("orders", () => "none", { onRefusal: (r) => r.reason });
    assert.equal(await orders({}), "no_matching_rule");
    const result = { name: "dana", more };
    assert.equal(await gate.guard("log_in", () => result)({}), result);
    assert.equal(await orders({}), [1, 2 ** 62, 0].includes(Number(more)) ? "none" : "no_matching_rule");
  }
});

await test("a login counts only in its conversation", async () => {
  let current = "";
  const gate = new Gate({ url, token: tokenOf(new Bot().name), conversation: () => current, timeoutMs: 120_000 });
  const call = (conversation: string, action: string) => {
    current = conversation;
    return gate.guard(action, () => ({ name: "dana" }), { onRefusal: (r) => r.reason })({});
  };
  assert.equal(await call("", "log_in"), "invalid_request");
  assert.deepEqual(await call("a", "log_in"), { name: "dana" });
  assert.deepEqual(await call("a", "orders"), { name: "dana" });
  assert.equal(await call("b", "orders"), "no_matching_rule");
});

await test("an effect happens once, and after a throw nobody knows", async () => {
  const { gate, name } = new Bot();
  await gate.guard("pay", echo)({ id: name });
  await assert.rejects(gate.guard("pay", mustNotRun)({ id: name }), denied("duplicate_effect"));
  await assert.rejects(gate.guard("pay", () => Promise.reject(new RangeError()))({ id: `${name}2` }), RangeError);
  await assert.rejects(gate.guard("pay", mustNotRun)({ id: `${name}2` }), denied("ambiguous_effect"));
});

await test("only the tool that says so is reported as having done nothing", async (t) => {
  const reports: string[] = [];
  const gate = await falseGate(t, permitting((response, _, body) => response.end("{}") && reports.push(body)));
  const inner = gate.guard("echo", () => Promise.reject(new NotExecuted()));
  await assert.rejects(gate.guard("echo", () => inner({}))({}), NotExecuted);
  assert.deepEqual(await gate.guard("echo", echo)({ text: "asked" }), { text: 'decided: "9007199254740993"' });
  assert.deepEqual(reports, ["failed", "ambiguous", "committed"].map((outcome) => `{"id":"cal_1","outcome":"${outcome}"}`));
});

await test("arguments stay exact, or are refused", async () => {
  const { gate } = new Bot();
  const args = { a: [2n ** 63n - 1n, -(2n ** 53n) - 1n, 5n, 2 ** 53 - 1, 0.1, 1e-7, null, true], "b:": '"9007199254740993:\\ 😀', ["__proto__"]: { c: 1 } };
  assert.deepEqual(await gate.guard("echo", echo)({ ...args, absent: undefined }), args);
  assert.equal(JSON.stringify(await gate.guard("echo", echo)({ sort: { score: -1, name: 1 } })), '{"sort":{"score":-1,"name":1}}');
  const rich = { at: [new Date(1500)], page: new URL("https://example.com/a?b") };
  assert.deepEqual(await gate.guard("echo", echo)(rich), rich);
  const cycle: unknown[] = [];
  cycle.push(cycle);
  for (const bad of [2 ** 53, 2n ** 63n, NaN, Infinity, "\ud800", [undefined], new Date(NaN), new Map(), echo, cycle]) {
    await assert.rejects(gate.guard("echo", mustNotRun)({ bad }), denied("invalid_request"), inspect(bad));
  }
  await assert.rejects(gate.guard("echo", mustNotRun)([]), denied("invalid_request"));
});

await test("neither a result nor an error is shown unless the gate takes the report", async (t) => {
  const bot = new Bot();
  let token = "";
  const expiring = new Gate({ url, token: () => token, timeoutMs: 120_000 });
  const gates: [Gate, string][] = [[expiring, "unauthenticated"]];
  for (const finish of [(r) => r.destroy(), (r) => r.end("ok"), (r) => r.writeHead(502).end("{}")] satisfies Handler[]) {
    gates.push([await falseGate(t, permitting(finish)), "gate_unavailable"]);
  }
  for (const [gate, reason] of gates) {
    for (const end of [() => "hunter2", () => Promise.reject(new Error("hunter2"))]) {
      token = tokenOf(bot.name);
      const refusal = await gate.guard("echo", () => ((token = "expired"), end()), { onRefusal: (r) => r })({});
      assert(refusal instanceof Refusal && refusal.ran && !inspect(refusal).includes("hunter2"));
      assert.match(refusal.message, new RegExp(`^ctrlc: withheld: ${reason}\n.*Do not repeat`));
    }
  }
});

await test("nothing but a permit runs the tool", async (t) => {
  const handlers: Handler[] = [
    ...answers.malformed.map((body): Handler => (r) => r.end(body)),
    ...[201, 403, 500].map((status): Handler => (r) => r.writeHead(status).end(answers.permit)),
    (r, path) => (path === "/moved" ? r.end(answers.permit) : r.writeHead(307, { Location: "/moved" }).end()),
    (r) => r.destroy(),
  ];
  for (const [i, handle] of handlers.entries()) {
    await assert.rejects((await falseGate(t, handle)).guard("echo", mustNotRun)({}), denied("gate_unavailable"), `answer ${i}`);
  }
  for (const stall of [() => undefined, (r) => r.write(answers.permit)] satisfies Handler[]) {
    await assert.rejects((await falseGate(t, stall, 30)).guard("echo", mustNotRun)({}), denied("gate_unavailable"));
  }
  await assert.rejects(new Gate({ url, token: tokenOf("stranger") }).guard("echo", mustNotRun)({}), denied("role_required"));
  await assert.rejects(new Gate({ url, token: "a\nhunter2" }).guard("echo", mustNotRun)({}), (error) => !inspect(error).includes("hunter2"));
});

await test("a permit that comes after a cancellation is reported, and not used", async (t) => {
  const [events, stop] = [new EventEmitter(), new AbortController()];
  const gate = await falseGate(t, (response, path, body) => events.emit(path, response, body));
  const guarded = gate.guard("echo", mustNotRun);
  const [asked, reported] = [once(events, "/gate/v1/calls"), once(events, "/gate/v1/calls/finish")];
  const calling = guarded({}, { signal: stop.signal });
  const [response] = (await asked) as Parameters<Handler>;
  stop.abort();
  await assert.rejects(calling, { name: "AbortError" });
  response.end(answers.permit);
  assert.equal((await reported)[1], '{"id":"cal_1","outcome":"failed"}');
  await assert.rejects(guarded({}, { signal: stop.signal }), { name: "AbortError" });
});

await test("a tool cannot stream", async () => {
  const bot = new Bot();
  async function* stream() {
    yield await Promise.resolve(1);
  }
  assert.throws(() => bot.gate.guard("echo", stream), /cannot stream/);
  await assert.rejects(bot.gate.guard("echo", () => stream())({}), /cannot stream/);
  assert.deepEqual(await bot.logged("outcome", "outcome"), ["ambiguous"]);
});

await test("a token is sent only over TLS or on this machine", () => {
  for (const bad of ["http://gate.test", "http://localhost.gate.test", "http://127.0.0.1.gate.test", "https://a:b@gate.test", "https://gate.test?a", "gate.test:443"]) {
    assert.throws(() => new Gate({ url: bad, token: "t" }), /must be https/, bad);
  }
  for (const good of ["https://gate.test/ctrlc/", "http://localhost:1", "http://[::1]:1"]) assert.doesNotThrow(() => new Gate({ url: good, token: "t" }));
  assert.throws(() => new Gate({ url, token: "" }), /needs a token/);
});
