package clientconfig

import (
	"fmt"
	"strconv"

	"github.com/tailscale/hujson"

	"github.com/ctrlc-policy/ctrlc/cmd/ctrlc/internal/jsonfile"
	"github.com/ctrlc-policy/ctrlc/runtime/mcp"
)

// OAuth is the client that an entry names for logging in. The zero value names none.
type OAuth struct {
	ClientID     string
	CallbackPort uint16
}

// readOAuth refuses keys such as "scopes". They limit a login, and a gateway uses whichever is saved for the URL.
func (e *Entry) readOAuth(v *hujson.Value) {
	for _, m := range e.members(v) {
		switch key := jsonfile.Name(m); key {
		case "clientId":
			e.oauth.ClientID = e.text(key, &m.Value).text
		case "callbackPort":
			port, err := strconv.ParseUint(e.scalar(key, &m.Value).text, 10, 16)
			if e.oauth.CallbackPort = uint16(port); err != nil {
				e.fail(&m.Value, "%q must be a port's number", key)
			}
		default:
			e.fail(&m.Name, `the gateway cannot apply %.80q under "oauth"; remove it, and see "ctrlc login --help"`, key)
		}
	}
}

// Remote returns the server of that name in a configuration, if it is turned on and has a URL.
func Remote(path, name string) (mcp.Server, OAuth, error) {
	config, err := Load(path)
	if err != nil {
		return mcp.Server{}, OAuth{}, err
	}
	for _, failure := range config.LeftOut {
		if failure.Name == name {
			return mcp.Server{}, OAuth{}, failure.Err
		}
	}
	for _, server := range config.Servers {
		if server.Name == name && server.URL != "" {
			return server, config.entries[name].oauth, nil
		}
	}
	return mcp.Server{}, OAuth{}, fmt.Errorf("%s has no server of that name that is turned on and has a URL", path)
}
