// The real gate that TestGuardClients has started, and a false one that answers as it is told.

import { createHmac, randomUUID } from "node:crypto";
import { once } from "node:events";
import { createServer, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { text } from "node:stream/consumers";
import type { TestContext } from "node:test";
import { setTimeout } from "node:timers/promises";
import { Gate } from "../../../runtime/guard/typescript/src/index.js";

export const url = process.env.GATE_URL!;

export function tokenOf(sub: string): string {
  const claims = { sub, iss: "test", aud: "gate", exp: Math.floor(Date.now() / 1000) + 3600 };
  const body = [{ alg: "HS256", typ: "JWT" }, claims].map((part) => Buffer.from(JSON.stringify(part)).toString("base64url")).join(".");
  return `${body}.${createHmac("sha256", process.env.GATE_SECRET!).update(body).digest("base64url")}`;
}

async function ask(who: string, path: string, body?: string): Promise<string> {
  const headers = { Authorization: `Bearer ${tokenOf(who)}`, "Content-Type": "application/json" };
  const response = await fetch(`${url}/gate/v1${path}`, { headers, ...(body && { method: "POST", body }) });
  if (!response.ok) throw new Error(await response.text());
  return response.text();
}

/** An agent that no other test uses, and so with a task of its own. */
export class Bot {
  readonly name = `bot-${randomUUID()}`;
  readonly gate = new Gate({ url, token: tokenOf(this.name), conversation: "only", timeoutMs: 120_000 });

  /** Gives one field of each of its events of a type. */
  async logged(type: string, field: string): Promise<unknown[]> {
    const lines = (await ask("oncall", "/log")).split("\n").filter((line) => line.includes(this.name));
    return lines.map((line) => JSON.parse(line) as Record<string, unknown>).filter((e) => e.type === type).map((e) => e[field]);
  }

  async nextApproval(index = 0): Promise<string> {
    for (; ; await setTimeout(10)) {
      const id = (await this.logged("approval_requested", "approval"))[index];
      if (typeof id === "string") return id;
    }
  }
}

export const answer = (approval: string, how: "approve" | "reject") => ask("dana", `/approvals/${approval}/${how}`, "{}");

export type Handler = (response: ServerResponse, path: string, body: string) => void;

export async function falseGate(t: TestContext, handle: Handler, timeoutMs = 120_000): Promise<Gate> {
  const server = createServer((request, response) => void text(request).then((body) => handle(response, request.url!, body), () => undefined));
  await once(server.listen(0, "127.0.0.1"), "listening");
  t.after(() => server.close().closeAllConnections());
  return new Gate({ url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`, token: "t", timeoutMs });
}
