package main

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/ctrlc-policy/ctrlc/cmd/ctrlc/internal/keyfile"
	"github.com/ctrlc-policy/ctrlc/runtime/console"
	"github.com/ctrlc-policy/ctrlc/runtime/httpapi"
	"github.com/ctrlc-policy/ctrlc/runtime/identity"
)

// consoleFlags add a console to serve.
type consoleFlags struct {
	url, secretFile string
	oidc            console.OIDC
}

func (f *consoleFlags) addTo(cmd *cobra.Command) {
	addSingle(cmd, &f.url, "console-url", "serve the console under /console/; browsers reach this server at `URL`")
	addSingle(cmd, &f.oidc.Issuer, "oidc-issuer", "sign people in to the console at the OpenID Connect issuer with this `URL`")
	addSingle(cmd, &f.oidc.ClientID, "oidc-client-id", "the console's `ID` there; --role names a person as ID/USER")
	addSingle(cmd, &f.secretFile, "oidc-client-secret-file", "the `FILE` with that client's secret, if it has one")
	addSingle(cmd, &f.oidc.UserClaim, "oidc-user-claim", "the `CLAIM` that names a person (default email, if verified)")
}

// config returns nil if no console is asked for.
func (f *consoleFlags) config(api httpapi.Config, apiUserClaim string) (*console.Config, error) {
	config := &console.Config{URL: f.url, Proxy: api.Identity, Failed: api.Failed}
	switch usesOIDC := f.oidc != (console.OIDC{}) || f.secretFile != ""; {
	case f.url == "" && usesOIDC:
		return nil, errors.New("the --oidc flags are for the console, and there is no --console-url")
	case f.url == "":
		return nil, nil
	case usesOIDC:
		config.OIDC = new(f.oidc)
		config.OIDC.APIUserClaim = apiUserClaim
	}
	if f.secretFile != "" {
		secret, err := keyfile.ReadSecret(f.secretFile)
		if err != nil {
			return nil, unusable(fmt.Errorf("--oidc-client-secret-file: %w", err))
		}
		config.OIDC.ClientSecret = string(secret)
	}
	if api.Roles[httpapi.Approver] == nil && api.Roles[httpapi.Operator] == nil {
		return nil, fmt.Errorf("nobody could use the console; add --role approver=%s/USER", cmp.Or(f.oidc.ClientID, "AGENT"))
	}
	return config, config.Check()
}

// consoleRoles puts the console under the API's roles.
func consoleRoles(api *httpapi.Server) func(identity.Identity) console.Roles {
	return func(id identity.Identity) console.Roles {
		return console.Roles{Approver: api.Holds(id, httpapi.Approver), Operator: api.Holds(id, httpapi.Operator)}
	}
}
