package main

import (
	"errors"
	"fmt"
	"net/http"
	"net/netip"
	"net/url"
	"strings"

	"github.com/spf13/cobra"

	"github.com/ctrlc-policy/ctrlc/cmd/ctrlc/internal/keyfile"
)

// upstreamFlags name an MCP server that is reached over HTTP.
type upstreamFlags struct{ url, tokenFile string }

func (f *upstreamFlags) addTo(cmd *cobra.Command) {
	addSingle(cmd, &f.url, "upstream", "reach the server over streamable HTTP at this `URL`, instead of starting it")
	addSingle(cmd, &f.tokenFile, "upstream-token", "send that server the bearer token in this `FILE`, which is read for each request")
}

func (f *upstreamFlags) transport() (http.RoundTripper, error) {
	if f.url == "" && f.tokenFile == "" {
		return nil, nil
	}
	u, err := url.Parse(f.url)
	if err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Host == "" || u.User != nil {
		return nil, errors.New("give --upstream an http:// or https:// URL, with no user or password in it")
	}
	pooled := http.DefaultTransport.(*http.Transport).Clone()
	pooled.MaxIdleConnsPerHost = pooled.MaxIdleConns // there is one host
	if f.tokenFile == "" {
		return pooled, nil
	}
	if address, _ := netip.ParseAddr(u.Hostname()); u.Scheme == "http" && !address.IsLoopback() && u.Hostname() != "localhost" {
		return nil, errors.New("--upstream-token needs an https:// URL, or a loopback address")
	}
	b := bearer{f.tokenFile, pooled}
	_, err = b.token()
	return b, unusable(err)
}

// bearer adds the gateway's own credential, which may be rotated while it runs.
type bearer struct {
	file string
	next http.RoundTripper
}

func (b bearer) token() (string, error) {
	data, err := keyfile.ReadSecret(b.file)
	if err != nil {
		return "", err
	}
	token := string(data)
	if strings.ContainsFunc(token, func(r rune) bool { return r <= ' ' || r > '~' }) {
		return "", fmt.Errorf("%s must hold one token, in ASCII, and nothing else", b.file)
	}
	return token, nil
}

func (b bearer) RoundTrip(r *http.Request) (*http.Response, error) {
	token, err := b.token()
	if err != nil {
		return nil, err
	}
	r = r.Clone(r.Context())
	r.Header.Set("Authorization", "Bearer "+token)
	return b.next.RoundTrip(r)
}
