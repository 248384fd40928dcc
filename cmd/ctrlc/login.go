package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/modelcontextprotocol/go-sdk/oauthex"
	"github.com/spf13/cobra"

	"github.com/ctrlc-policy/ctrlc/cmd/ctrlc/internal/keyfile"
	"github.com/ctrlc-policy/ctrlc/cmd/ctrlc/internal/login"
)

type loginFlags struct {
	loginTarget
	clientID, secretFile, issuer string
	scopes                       []string
	port                         uint16
	privateNetwork               bool
	timeout                      period
}

func newLogin() *cobra.Command {
	f := loginFlags{timeout: period(5 * time.Minute)}
	cmd := &cobra.Command{
		Use:   "login (SERVER | --gate URL --client-id ID) [flags]",
		Short: "Log in to a gate, or to a remote MCP server that requires OAuth",
		Long: `Login prints the address at which you log in, and on a terminal opens it in a browser.
SERVER is the server's URL or, with --config, its name. The tokens are saved in your
state directory. Every gateway of yours, running or not, then sends them to that URL
and no other, and renews them.

With --gate, it uses OAuth's device flow at the issuer that the gate names, so the browser
may be on any machine. The gateway, the hook and run then use that login with --gate.`,
		Example: "  ctrlc login https://crm.example.com/mcp\n  ctrlc login crm --config .mcp.json\n  ctrlc login --gate https://gate.example.com --client-id ctrlc",
		RunE:    f.run,
	}
	f.loginTarget.addTo(cmd)
	addSingle(cmd, &f.clientID, "client-id", "the `ID` of a client that the issuer knows (default: register one)")
	addSingle(cmd, &f.secretFile, "client-secret-file", "the `FILE` with that client's secret; needs --issuer")
	addSingle(cmd, &f.issuer, "issuer", "use that client only with the issuer of this `URL`")
	cmd.Flags().StringArrayVar(&f.scopes, "scope", nil, "ask for this `SCOPE` and not for those that the server names; repeat for more")
	cmd.Flags().Uint16Var(&f.port, "port", 0, "take the redirect at http://127.0.0.1:`PORT`/callback (default: any free port)")
	cmd.Flags().BoolVar(&f.privateNetwork, "private-network", false, "let the server and its issuer have names that lead to private addresses")
	cmd.Flags().Var(&f.timeout, "timeout", "how long you have to log in")
	cmd.MarkFlagsMutuallyExclusive("gate", "port")
	cmd.MarkFlagsMutuallyExclusive("gate", "private-network")
	return cmd
}

func (f *loginFlags) run(cmd *cobra.Command, args []string) error {
	file, err := f.find(args)
	if err != nil {
		return err
	} else if f.server.Header.Get("Authorization") != "" {
		return refused(errors.New("the configuration gives that server an Authorization header, so a login would not be used"))
	}
	f.clientID, f.port = cmp.Or(f.clientID, f.oauth.ClientID), cmp.Or(f.port, f.oauth.CallbackPort)
	client, err := f.client()
	if err != nil {
		return err
	} else if client == nil && f.gate != "" {
		return errors.New("--gate needs --client-id, the client that its operator has registered at the issuer")
	}
	ctx, cancel := context.WithTimeout(cmd.Context(), time.Duration(f.timeout))
	defer cancel()
	tokens, err := f.logIn(ctx, cmd.ErrOrStderr(), client)
	if err != nil && ctx.Err() != nil {
		err = fmt.Errorf("no answer within %s (see --timeout)", &f.timeout)
	}
	if err != nil {
		return refused(fmt.Errorf("not logged in: %w", err))
	}
	if err := file.Save(tokens); err != nil {
		return unusable(err)
	}
	if tokens.RefreshToken == "" && !tokens.ExpiresAt.IsZero() {
		return say(cmd.OutOrStdout(), "logged in until %s, since the issuer gave no refresh token", showTime(tokens.ExpiresAt))
	}
	return say(cmd.OutOrStdout(), "logged in")
}

func (f *loginFlags) logIn(ctx context.Context, stderr io.Writer, client *oauthex.ClientCredentials) (*login.Login, error) {
	if f.gate == "" {
		flow := login.Browser{
			URL: f.server.URL, Header: f.server.Header, Client: client, Scopes: f.scopes, Port: int(f.port), PrivateNetwork: f.privateNetwork,
			Visit: func(address string) { visit(stderr, address) },
		}
		return flow.LogIn(ctx)
	}
	flow := login.Device{URL: f.gate, Issuer: f.issuer, ClientID: client.ClientID, Scopes: f.scopes, Show: func(issuer, address, code string) {
		_ = say(stderr, "Your code at %s is %s", issuer, code)
		visit(stderr, address)
	}}
	if client.ClientSecretAuth != nil {
		flow.ClientSecret = client.ClientSecretAuth.ClientSecret
	}
	return flow.LogIn(ctx)
}

// client returns nil if one is to be registered.
func (f *loginFlags) client() (*oauthex.ClientCredentials, error) {
	client := &oauthex.ClientCredentials{ClientID: f.clientID, Issuer: f.issuer}
	switch {
	case f.clientID == "" && (f.secretFile != "" || f.issuer != ""):
		return nil, errors.New("--client-secret-file and --issuer need --client-id")
	case f.clientID == "":
		return nil, nil
	case f.secretFile == "":
		return client, nil
	case f.issuer == "":
		return nil, errors.New("--client-secret-file needs --issuer, or the server could choose who gets the secret")
	}
	secret, err := keyfile.ReadSecret(f.secretFile)
	client.ClientSecretAuth = &oauthex.ClientSecretAuth{ClientSecret: string(secret)}
	return client, unusable(err)
}

// visit prints an http or https address, and opens it if a person is there to see that.
func visit(stderr io.Writer, address string) {
	_ = say(stderr, "To log in, open %s", address)
	if isTerminal(stderr) {
		login.OpenPage(address)
	}
}
