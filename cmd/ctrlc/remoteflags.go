package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/ctrlc-policy/ctrlc/cmd/ctrlc/internal/gatestore"
	"github.com/ctrlc-policy/ctrlc/cmd/ctrlc/internal/keyfile"
	"github.com/ctrlc-policy/ctrlc/cmd/ctrlc/internal/login"
	"github.com/ctrlc-policy/ctrlc/cmd/ctrlc/internal/telemetry"
	"github.com/ctrlc-policy/ctrlc/runtime/gate"
	"github.com/ctrlc-policy/ctrlc/runtime/remote"
)

// remoteFlags name a gate on a server, in place of a bundle, a store and a key.
type remoteFlags struct {
	url, tokenFile string
	// isApprover chooses the saved login.
	isApprover bool
	// works are the command's other flags that still mean something then.
	works []string
}

func (f *remoteFlags) addTo(cmd *cobra.Command, works ...string) {
	f.works = append(works, "gate", "gate-token", "environment")
	addSingle(cmd, &f.url, "gate", "ask the \"ctrlc serve\" at this `URL`, in place of a bundle, a store and a key")
	addSingle(cmd, &f.tokenFile, "gate-token", "send it the token in this `FILE`, which is read for each request (default: that of \""+f.loginCommand()+"\")")
}

func (f *remoteFlags) loginCommand() string {
	if f.isApprover {
		return "ctrlc login --approver --gate"
	}
	return "ctrlc login --gate"
}

// check refuses a flag that the server would have to take on trust, or that would do nothing.
func (f *remoteFlags) check(cmd *cobra.Command) (err error) {
	if f.url == "" && f.tokenFile != "" {
		return errors.New("--gate-token needs --gate")
	} else if f.url == "" {
		return nil
	}
	cmd.Flags().VisitAll(func(flag *pflag.Flag) {
		delete(flag.Annotations, cobra.BashCompOneRequiredFlag)
		if err == nil && flag.Changed && flag.Name == "record" {
			err = errors.New(`--record cannot go with --gate: the server decides the calls, so give it to "ctrlc serve"`)
		} else if err == nil && flag.Changed && !slices.Contains(f.works, flag.Name) {
			err = fmt.Errorf("--%s cannot go with --gate: the token says who is asking, and the server has the policy, the task and the settings", flag.Name)
		}
	})
	if err != nil {
		return err
	}
	return remote.CheckURL(f.url)
}

func (f *remoteFlags) open(ctx context.Context, config remote.Config) (*remote.Gate, error) {
	config.URL, config.Token, config.Transport = f.url, f.tokens(), telemetry.Transport{}
	return remote.Open(ctx, config)
}

func (f *remoteFlags) tokens() func(ctx context.Context, rejected string) (string, error) {
	if f.tokenFile != "" {
		return func(context.Context, string) (string, error) { return keyfile.ReadToken(f.tokenFile) }
	}
	file, failure := login.FileForGate(gatestore.LoginDirs(), f.url, f.isApprover)
	source := file.Source()
	return func(ctx context.Context, rejected string) (string, error) {
		if failure != nil {
			return "", failure
		}
		token, err := source.Token(ctx, rejected)
		if err == nil && token == "" {
			err = fmt.Errorf("a person must run: %s %s --client-id ID", f.loginCommand(), gatestore.ShellWord(f.url))
		}
		return token, err
	}
}

// environ is the environment for a child. It lacks any variable that the token was copied from.
func (f *remoteFlags) environ(ctx context.Context) []string {
	token, _ := f.tokens()(ctx, "") // without a token, no call starts a child
	return slices.DeleteFunc(gate.Environ(""), func(variable string) bool { return token != "" && strings.Contains(variable, token) })
}

// announceRemote is [announce] for a gate on a server.
func announceRemote(stderr io.Writer, url string, p *remote.Policy) {
	warn(stderr, "the gate at %s has %s in force", url, p.Bundle.Digest())
	announce(stderr, p.Bundle, "from the token ("+showSubject(p.Subject)+")")
}
