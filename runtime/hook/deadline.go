package hook

import (
	"fmt"
	"time"
)

// Within returns what answer does, and blocks the call if that panics or takes longer than limit.
// Most clients run the tool when a hook crashes or outlasts their own time-out.
func Within(client string, limit time.Duration, answer func() Reply) Reply {
	replies := make(chan Reply, 1)
	go func() {
		defer func() {
			if cause := recover(); cause != nil {
				replies <- Block(client, fmt.Errorf("panic: %v", cause))
			}
		}()
		replies <- answer()
	}()
	select {
	case reply := <-replies:
		return reply
	case <-time.After(limit):
		return Block(client, fmt.Errorf("there was no answer in %s", limit))
	}
}
