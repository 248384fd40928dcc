// Package mcp puts Model Context Protocol servers behind a gate.
//
// [Open] starts or reaches the servers, and returns a [Gateway] that clients use in their
// place. [Gateway.Serve] speaks to one client over a pair of streams, and [Gateway.Handler]
// to many over HTTP. Clients and servers may each speak 2026-07-28, which is stateless,
// or an earlier version, which begins with a handshake.
//
// A gateway forwards no message as the client sent it. It lists only the tools that the
// policy might allow. For a call that the gate permits, it sends the decided arguments in a
// request of its own. Any other call gets an error result, with its reason under [RefusalKey].
//
// A server can ask for the client's roots. Resources, prompts, sampling and elicitation are decided like
// calls, and are off unless the policy declares their actions.
package mcp
