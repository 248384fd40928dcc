// Receives the notices that docs/guides/notices.md sends, and checks them as Standard Webhooks says.
import { createHmac, timingSafeEqual } from "node:crypto";
import { readFileSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { buffer } from "node:stream/consumers";

// body is the request's bytes, before any parsing.
function verify(secret, headers, body, now = Date.now() / 1000) {
  const key = Buffer.from(secret.replace(/^whsec_/, ""), "base64");
  const mac = createHmac("sha256", key).update(`${headers["webhook-id"]}.${headers["webhook-timestamp"]}.`).update(body);
  const want = Buffer.from(`v1,${mac.digest("base64")}`);
  const given = Buffer.from(headers["webhook-signature"] ?? "");
  return Math.abs(now - headers["webhook-timestamp"]) < 300 && given.length === want.length && timingSafeEqual(given, want);
}

const secret = readFileSync("webhook.secret", "utf8").trim();
const url = new URL(readFileSync("webhook.url", "utf8"));
createServer(async (request, response) => {
  const body = await buffer(request);
  writeFileSync("received", `${verify(secret, request.headers, body)} ${verify(secret, request.headers, body + " ")} ${JSON.parse(body).text}\n`);
  response.end();
}).listen(url.port, url.hostname, () => console.log("listening"));
