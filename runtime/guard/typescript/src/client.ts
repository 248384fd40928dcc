// The gate's routes for a caller that runs its own calls.

import { decode, encode, isMembers, type Members } from "./json.js";
import { Refusal, unavailable } from "./refusal.js";

export interface GateOptions {
  /** Where `ctrlc serve` listens: https, or http on this machine. */
  url: string | URL;
  /** A bearer token, or a function that gives a fresh one for each request. */
  token: string | (() => string | Promise<string>);
  /**
   * Your id for the conversation, or a function that gives that of each call. Never let a model choose it.
   * A tool that gives a fact needs one, and the fact is unknown in every other conversation.
   */
  conversation?: string | (() => string);
  /** How long each request may take. The default is 30,000. */
  timeoutMs?: number;
}

/** A call that the gate has permitted, and that must be reported. */
export interface Call {
  id: string;
  arguments: Members;
  wantsResult: boolean;
}

const pollPauseMs = 500;
const maxResultLength = 8 << 20;
/** The refusals after which a request for approval may still be answered. */
const stillOpen = ["approval_required", "gate_unavailable", "store_unavailable", "rate_limited"];

/** Settles as work does, unless the signal is aborted first. */
export function until<T>(signal: AbortSignal | undefined, work: Promise<T>): Promise<T> {
  return new Promise((resolve, reject) => {
    const abort = () => reject(signal?.reason as Error);
    if (signal?.aborted) abort();
    signal?.addEventListener("abort", abort);
    void work.then(resolve, reject).finally(() => signal?.removeEventListener("abort", abort));
  });
}

export class Client {
  readonly #base: string;
  readonly #token: GateOptions["token"];
  readonly #conversation: GateOptions["conversation"];
  readonly #timeoutMs: number;

  constructor({ url, token, conversation, timeoutMs = 30_000 }: GateOptions) {
    const { protocol, hostname, origin, pathname, href } = new URL(url);
    const isLocal = /^(localhost|127(\.\d+){3}|\[::1\])$/.test(hostname);
    if (!(protocol === "https:" || (protocol === "http:" && isLocal)) || href !== origin + pathname) {
      throw new TypeError("the gate's URL must be https, or http on this machine, with no credential or query");
    }
    if (!token) throw new TypeError("the gate needs a token");
    if (!(Number.isInteger(timeoutMs) && timeoutMs > 0 && timeoutMs < 2 ** 31)) throw new RangeError("timeoutMs must be a whole number above zero");
    this.#base = `${origin}${pathname.replace(/\/$/, "")}/gate/v1`;
    this.#token = token;
    this.#conversation = conversation;
    this.#timeoutMs = timeoutMs;
  }

  /** Asks for a call, whose arguments are JSON text, and again each time that a person has answered. */
  async begin(action: string, args: string, waitMs: number, signal?: AbortSignal): Promise<Call | Refusal> {
    const deadline = performance.now() + waitMs;
    const conversation = typeof this.#conversation === "function" ? this.#conversation() : this.#conversation;
    // The order of keys matters to some tools, and the gate keeps it only if it also has the text.
    const body = `{"action":${encode(action)},"arguments":${args},"written":${encode(args)}${conversation ? `,"conversation":${encode(conversation)}` : ""}}`;
    for (;;) {
      signal?.throwIfAborted();
      // The signal does not stop this request: if it is permitted, its id is needed for the report.
      const answer = await this.#request("/calls", body);
      if (!(answer instanceof Refusal)) return readCall(answer, action);
      if (answer.reason !== "approval_required" || !answer.approval) return answer;
      const refusal = await this.#wait(answer, answer.approval, deadline, signal);
      if (refusal) return refusal;
    }
  }

  /** Returns nothing once a person has answered, either way. */
  async #wait(required: Refusal, approval: string, deadline: number, signal?: AbortSignal): Promise<Refusal | undefined> {
    for (let left; (left = Math.ceil(deadline - performance.now())) > 0 && !signal?.aborted; ) {
      const answer = await this.#request(`/approvals/${encodeURIComponent(approval)}/wait`, undefined, left, signal);
      if (!(answer instanceof Refusal)) return undefined;
      if (!stillOpen.includes(answer.reason)) return answer;
      await new Promise((resolve) => setTimeout(resolve, Math.max(0, Math.min(pollPauseMs, deadline - performance.now()))));
    }
    return required;
  }

  /** Returns nothing if the result may be released. One that cannot be sent is left out, so the facts that it would give are unknown. */
  async finish(call: Call, outcome: "committed" | "ambiguous" | "failed", result?: unknown): Promise<Refusal | undefined> {
    const report = (more: string) => this.#request("/calls/finish", `{"id":${encode(call.id)},"outcome":"${outcome}"${more}}`);
    const member = call.wantsResult ? resultMember(result) : "";
    let answer = await report(member);
    if (member && answer instanceof Refusal && ["too_large", "invalid_request"].includes(answer.reason)) answer = await report("");
    return answer instanceof Refusal ? answer : undefined;
  }

  async #request(path: string, body?: string, limitMs = Infinity, cancel?: AbortSignal): Promise<Members | Refusal> {
    const stop = new AbortController();
    const timer = setTimeout(() => stop.abort(new Error("the gate did not answer in time")), Math.min(limitMs, this.#timeoutMs));
    try {
      return await until(cancel, until(stop.signal, this.#exchange(path, body, stop.signal)));
    } catch (error) {
      stop.abort();
      return unavailable(error);
    } finally {
      clearTimeout(timer);
    }
  }

  async #exchange(path: string, body: string | undefined, signal: AbortSignal): Promise<Members | Refusal> {
    const token = (typeof this.#token === "string" ? this.#token : await this.#token()).trim();
    if (!/^[!-~]+$/.test(token)) throw new TypeError("the token is not one word"); // fetch's own error would quote it
    const headers = { Authorization: `Bearer ${token}`, "Content-Type": "application/json" };
    const response = await fetch(this.#base + path, { ...(body && { method: "POST", body }), headers, signal, redirect: "error", cache: "no-store" });
    const answer = decode(new TextDecoder("utf-8", { fatal: true }).decode(await response.arrayBuffer()));
    if (!isMembers(answer)) throw new TypeError("the answer is not an object");
    const { reason, message, ran, approval } = answer;
    if (response.status === 200 && reason === undefined) return answer;
    if (typeof reason !== "string" || typeof message !== "string") throw new TypeError(`status ${response.status} came without a refusal`);
    return new Refusal(reason, message, { ran: ran === true, approval: typeof approval === "string" ? approval : undefined });
  }
}

function readCall({ id, operation, written, decision, would_have: wouldHave, wants_result: wantsResult = false }: Members, action: string): Call | Refusal {
  try {
    const isDenied = isMembers(decision) && decision["decision"] === "deny" && !wouldHave;
    if (!isDenied && typeof id === "string" && id && typeof wantsResult === "boolean" && isMembers(operation) && operation.action === action) {
      const args = written === undefined ? operation.arguments : typeof written === "string" && decode(written);
      if (isMembers(args)) return { id, arguments: args, wantsResult };
    }
    throw new TypeError("the answer is not a permit for this call");
  } catch (error) {
    return unavailable(error);
  }
}

function resultMember(result: unknown): string {
  try {
    const text = encode(result, true);
    return text.length <= maxResultLength && text !== "null" ? `,"result":${text}` : "";
  } catch {
    return "";
  }
}
