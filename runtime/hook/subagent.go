package hook

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/ctrlc-policy/ctrlc/runtime"
	"github.com/ctrlc-policy/ctrlc/runtime/gate"
)

// Copilot CLI gives a subagent a session id of its own, and no event links it to its parent's. So a
// call that starts a subagent leaves its task under a name, and each new session in that workspace
// joins it. The name has the period in it, so that it lapses.
const subagentPeriod = 10 * time.Minute

// now is a variable for tests.
var now = time.Now

var errOthersSubagents = errors.New("another conversation in this project is starting subagents, which could not be told from yours; do the work without one")

// parentName returns the name under which a new session looks for its parent, or "" if it need not.
func (e *Event) parentName(at time.Time) string {
	if !e.mayBeSubagent {
		return ""
	}
	return fmt.Sprintf("subagents in %q at %d", e.workspace, at.Truncate(subagentPeriod).Unix())
}

// expectSubagent lets new sessions join the task in this period and the next.
func (e *Event) expectSubagent(ctx context.Context, hook *gate.Hook, who gate.Principal, template string) error {
	start := now()
	for _, at := range []time.Time{start, start.Add(subagentPeriod)} {
		if err := hook.Share(ctx, who, gate.Conversation{ID: e.parentName(at), Template: template}); gate.Reason(err) == runtime.TaskInvalid {
			return &gate.Refusal{Reason: runtime.InvalidRequest, Err: errOthersSubagents}
		} else if err != nil {
			return err
		}
	}
	return nil
}
