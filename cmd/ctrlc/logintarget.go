package main

import (
	"errors"
	"strings"

	"github.com/spf13/cobra"

	"github.com/ctrlc-policy/ctrlc/cmd/ctrlc/internal/clientconfig"
	"github.com/ctrlc-policy/ctrlc/cmd/ctrlc/internal/gatestore"
	"github.com/ctrlc-policy/ctrlc/cmd/ctrlc/internal/login"
	"github.com/ctrlc-policy/ctrlc/runtime/mcp"
	"github.com/ctrlc-policy/ctrlc/runtime/remote"
)

// loginTarget is the server that login and logout are about.
type loginTarget struct {
	config, gate string
	isApprover   bool
	server       mcp.Server
	oauth        clientconfig.OAuth
}

func (t *loginTarget) addTo(cmd *cobra.Command) {
	addSingle(cmd, &t.config, "config", "SERVER is a name in this MCP client's configuration `FILE`")
	addSingle(cmd, &t.gate, "gate", "in place of SERVER, the gate at this `URL`")
	cmd.Flags().BoolVar(&t.isApprover, "approver", false, "with --gate, the login for \"ctrlc approvals\", which your agents do not use")
	cmd.MarkFlagsMutuallyExclusive("config", "gate")
	cmd.Args = func(cmd *cobra.Command, args []string) error {
		switch {
		case t.gate == "" && t.isApprover:
			return errors.New("--approver needs --gate")
		case t.gate == "":
			return cobra.ExactArgs(1)(cmd, args)
		case len(args) > 0:
			return errors.New("give a server or --gate, not both")
		}
		return remote.CheckURL(t.gate)
	}
}

func (t *loginTarget) find(args []string) (*login.File, error) {
	if t.gate != "" {
		return login.FileForGate(gatestore.LoginDirs(), t.gate, t.isApprover)
	}
	name := args[0]
	if t.server.URL = name; t.config != "" {
		var err error
		if t.server, t.oauth, err = clientconfig.Remote(t.config, name); err != nil {
			return nil, unusable(err)
		}
	} else if !strings.Contains(name, "://") {
		return nil, errors.New("give the server's URL, or its name and --config")
	}
	return login.FileFor(gatestore.LoginDirs(), t.server.URL)
}
