# shellcheck shell=sh
# An MCP server that lists the tools in tools.json.
while read -r line; do
  id=$(printf '%s' "$line" | sed -n 's/.*"id":\([^,]*\),.*/\1/p')
  case $line in
    *'"initialize"'*) result='{"protocolVersion":"2025-11-25","capabilities":{"tools":{}},"serverInfo":{"name":"notes","version":"1"}}' ;;
    *) result=$(cat tools.json) ;;
  esac
  [ -z "$id" ] || printf '{"jsonrpc":"2.0","id":%s,"result":%s}\n' "$id" "$result"
done
