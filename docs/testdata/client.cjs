// Stands in for the client: it starts what mcp.json says, in another directory, and makes one call.
const [{command, args}] = Object.values(require("./mcp.json").mcpServers)
const [name, file, content] = process.argv.slice(2)
const input = [
  {id: 1, method: "initialize", params: {protocolVersion: "2025-11-25", capabilities: {}, clientInfo: {name: "test", version: "1"}}},
  {method: "notifications/initialized"},
  {id: 2, method: "tools/call", params: {name, arguments: file ? {path: `${process.env.HOME}/work/${file}`, content} : {}}},
].map((message) => JSON.stringify({jsonrpc: "2.0", ...message}) + "\n").join("")
const output = require("child_process").execFileSync(command, args, {input, cwd: "/", stdio: "pipe", encoding: "utf8"})
console.log(output.trim().split("\n").map((line) => JSON.parse(line)).find((message) => message.id === 2).result.content[0].text)
