package mcp

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"sync"
)

const maxAwaited = 256

// awaited are the latest calls that were told to wait for a person. When one comes
// again it is about to spend its approval, so it is worth making sure of the server.
type awaited struct {
	mu    sync.Mutex
	calls []awaitedCall
}

type awaitedCall struct {
	action    string
	arguments [sha256.Size]byte
}

func digestOf(arguments any) [sha256.Size]byte { return sha256.Sum256(fmt.Append(nil, arguments)) }

func (a *awaited) add(action string, arguments any) {
	a.remove(action, arguments)
	call := awaitedCall{action, digestOf(arguments)}
	a.mu.Lock()
	defer a.mu.Unlock()
	a.calls = append(a.calls[max(0, len(a.calls)+1-maxAwaited):], call)
}

// has reads the arguments only if a call of the action is waiting.
func (a *awaited) has(action string, arguments any) bool {
	if !a.any(func(c awaitedCall) bool { return c.action == action }) {
		return false
	}
	call := awaitedCall{action, digestOf(arguments)}
	return a.any(func(c awaitedCall) bool { return c == call })
}

func (a *awaited) any(match func(awaitedCall) bool) bool {
	a.mu.Lock()
	defer a.mu.Unlock()
	return slices.ContainsFunc(a.calls, match)
}

func (a *awaited) remove(action string, arguments any) {
	call := awaitedCall{action, digestOf(arguments)}
	a.mu.Lock()
	defer a.mu.Unlock()
	a.calls = slices.DeleteFunc(a.calls, func(c awaitedCall) bool { return c == call })
}
