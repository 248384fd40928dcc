package mcp

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/ctrlc-policy/ctrlc/runtime/gate"
	"github.com/ctrlc-policy/ctrlc/runtime/identity"
	"github.com/ctrlc-policy/ctrlc/runtime/internal/ratelimit"
)

// metadataPath starts the path at which OAuth clients learn where to get a token (RFC 9728).
const metadataPath = "/.well-known/oauth-protected-resource"

// door says who is calling over HTTP, and turns away strangers and the hasty.
type door struct {
	gateway   *Gateway
	provider  identity.Provider
	issuer    string // empty if there is none to send clients to
	limiter   *ratelimit.Limiter
	strangers *ratelimit.Strangers
}

func newDoor(g *Gateway, provider identity.Provider) *door {
	d := &door{gateway: g, provider: provider, limiter: ratelimit.New(cmp.Or(g.config.Rate, DefaultRate)), strangers: ratelimit.NewStrangers()}
	if issuer := identity.Issuer(provider); strings.HasPrefix(issuer, "https://") || strings.HasPrefix(issuer, "http://") {
		d.issuer = issuer
	}
	return d
}

// admit answers a request that goes no further.
func (d *door) admit(w http.ResponseWriter, r *http.Request) (_ gate.Principal, ok bool) {
	if strings.HasPrefix(r.URL.Path, "/.well-known/") {
		d.describe(w, r)
		return gate.Principal{}, false
	}
	id, err := d.provider.Identify(r.Context(), r.Header)
	switch {
	case errors.Is(err, identity.ErrUnavailable):
		d.gateway.warn("%v", err)
		http.Error(w, "the credential cannot be checked now", http.StatusServiceUnavailable)
	case err != nil:
		var details []string
		if !errors.Is(err, identity.ErrDeclined) {
			d.strangers.Pace(r)
			details = append(details, `error="invalid_token"`)
		}
		if path := r.URL.EscapedPath(); d.issuer != "" {
			if path == "/" {
				path = ""
			}
			details = append(details, fmt.Sprintf("resource_metadata=%q", originOf(r)+metadataPath+path))
		}
		w.Header().Set("WWW-Authenticate", strings.TrimSpace("Bearer "+strings.Join(details, ", ")))
		http.Error(w, "a valid credential is required", http.StatusUnauthorized)
	case !d.limiter.Allow(id.Agent, id.User, time.Now()):
		w.Header().Set("Retry-After", "1")
		http.Error(w, "rate_limited: too many requests from this principal", http.StatusTooManyRequests)
	default:
		return gate.Principal(id), true
	}
	return gate.Principal{}, false
}

// describe repeats the URL that was asked about, as a client refuses any other.
func (d *door) describe(w http.ResponseWriter, r *http.Request) {
	path, found := strings.CutPrefix(r.URL.EscapedPath(), metadataPath)
	if !found || path != "" && path[0] != '/' || d.issuer == "" || r.Method != http.MethodGet {
		http.NotFound(w, r)
		return
	}
	w.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(w).Encode(map[string]any{ // a client that has gone is owed nothing
		"resource": originOf(r) + path, "authorization_servers": []string{d.issuer}, "bearer_methods_supported": []string{"header"},
	})
}

// originOf takes it that a token leaves the machine only over TLS, ours or a proxy's.
func originOf(r *http.Request) string {
	if r.TLS == nil && identity.IsLoopback(r.Host) {
		return "http://" + r.Host
	}
	return "https://" + r.Host
}
