package main

import (
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/ctrlc-policy/ctrlc/runtime/audit"
	"github.com/ctrlc-policy/ctrlc/runtime/gate"
)

// logFlags choose events of the log.
type logFlags struct{ since, agent, action string }

func (f *logFlags) addTo(cmd *cobra.Command) {
	addSingle(cmd, &f.since, "since", "only events from this `TIME` on: an age such as 2h or 7d, a date in UTC, or an RFC 3339 time")
	addSingle(cmd, &f.agent, "agent", "only events about the agent with this `NAME`")
	addSingle(cmd, &f.action, "action", "only events about the action with this `NAME`")
}

func (f *logFlags) query() (q gate.LogQuery, err error) {
	if q.Agent, q.Action = f.agent, f.action; f.since != "" {
		if q.Since, err = audit.ParseSince(f.since, time.Now()); err != nil {
			return q, fmt.Errorf("--since: %w", err)
		}
	}
	return q, nil
}
