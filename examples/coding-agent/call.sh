# Usage: sh call.sh TOOL ARGUMENTS
# Makes one call through the gateway, as an MCP client would, and prints the answer's text.
meta='{"io.modelcontextprotocol/protocolVersion":"2026-07-28","io.modelcontextprotocol/clientCapabilities":{}}'
printf '{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"%s","arguments":%s,"_meta":%s}}\n' "$1" "$2" "$meta" |
  ctrlc gateway --bundle policy.bundle --prefix fs --as coder -- mcp-server-filesystem app 2>gateway.log |
  node -p 'JSON.parse(fs.readFileSync(0)).result.content[0].text'
