package login

import (
	"context"
	"crypto/subtle"
	"errors"
	"fmt"
	"maps"
	"net"
	"net/http"
	"net/url"
	"os/exec"
	"runtime"
	"strconv"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/auth"
	"github.com/modelcontextprotocol/go-sdk/oauthex"
	"golang.org/x/oauth2"
)

// Browser is OAuth's authorization code flow for an MCP server, with a redirect to this machine.
type Browser struct {
	URL string
	// Header goes to the server, and never to its issuer.
	Header http.Header
	// Client is one that the issuer knows. If it is nil, one is registered.
	Client *oauthex.ClientCredentials
	// Scopes, if any, replace those that the server asks for.
	Scopes []string
	// Port is the redirect's. Zero takes any that is free.
	Port int
	// PrivateNetwork lets the server name an issuer whose host has a private address.
	PrivateNetwork bool
	// Visit sends the person to an address, and returns at once.
	Visit func(address string)
}

// LogIn returns when the person has logged in, or refused to.
func (b *Browser) LogIn(ctx context.Context) (*Login, error) {
	request, status, challenge, err := b.probe(ctx)
	if err != nil {
		return nil, fmt.Errorf("the server cannot be reached: %w", err)
	}
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", net.JoinHostPort("127.0.0.1", strconv.Itoa(b.Port)))
	if err != nil {
		return nil, err
	}
	defer listener.Close()
	var resource string
	var login *Login
	config := b.config("http://" + listener.Addr().String() + "/callback")
	config.AuthorizationCodeFetcher = func(ctx context.Context, args *auth.AuthorizationArgs) (*auth.AuthorizationResult, error) {
		address, err := url.Parse(args.URL)
		if err != nil || !isProtected(address) {
			return nil, errors.New("the issuer's page is not at an https:// URL or a loopback address")
		}
		resource = address.Query().Get("resource")
		b.Visit(args.URL)
		return awaitRedirect(ctx, listener, address.Query().Get("state"))
	}
	config.NewTokenSource = func(_ context.Context, client *oauth2.Config, token *oauth2.Token) (oauth2.TokenSource, error) {
		login = newLogin(client, resource, token)
		return oauth2.StaticTokenSource(token), nil
	}
	handler, err := auth.NewAuthorizationCodeHandler(config)
	if err != nil {
		return nil, err
	}
	// Some servers ask for a login only when a tool is called, so discovery is tried whatever the status.
	err = withoutBody(handler.Authorize(ctx, request, &http.Response{StatusCode: http.StatusUnauthorized, Header: challenge, Body: http.NoBody}))
	if err != nil && resource == "" && status != http.StatusUnauthorized {
		err = fmt.Errorf("the server did not ask for a login (it said %d), and %w", status, err)
	}
	return login, withAdvice(err)
}

// withAdvice names the flag that helps. It goes by the text, since the SDK's errors have no types.
func withAdvice(err error) error {
	switch {
	case err == nil:
	case strings.Contains(err.Error(), "no configured client registration"):
		return errors.New("the issuer registers no clients; create one there, and give --client-id")
	case strings.Contains(err.Error(), "non-public ip address"):
		return fmt.Errorf("%w (see --private-network)", err)
	}
	return err
}

// OpenPage shows an http or https address in the person's browser, if it can, and returns at once.
func OpenPage(address string) {
	opener := exec.Command("xdg-open", address)
	switch runtime.GOOS {
	case "darwin":
		opener = exec.Command("open", address)
	case "windows":
		opener = exec.Command("rundll32", "url.dll,FileProtocolHandler", address)
	}
	go func() { _ = opener.Run() }() // the caller prints the address too
}

func (b *Browser) config(redirect string) *auth.AuthorizationCodeHandlerConfig {
	config := &auth.AuthorizationCodeHandlerConfig{
		RedirectURL: redirect, PreregisteredClient: b.Client, RequestRefreshToken: true, AcceptUnadvertisedIss: true, Client: newClient(),
		DynamicClientRegistrationConfig: &auth.DynamicClientRegistrationConfig{Metadata: &oauthex.ClientRegistrationMetadata{
			ClientName: "ctrlc", RedirectURIs: []string{redirect}, TokenEndpointAuthMethod: "none",
			GrantTypes: []string{"authorization_code", "refresh_token"}, ResponseTypes: []string{"code"},
		}},
	}
	if b.Scopes != nil {
		config.ScopeFilter = func([]string) []string { return b.Scopes }
	}
	if b.PrivateNetwork { // the SDK checks addresses only if it chooses the transport
		config.Client.Transport = http.DefaultTransport
	}
	return config
}

// probe sends the server a ping without a token. The request that it returns has no query,
// which may hold a key that the issuer must not get.
func (b *Browser) probe(ctx context.Context) (_ *http.Request, status int, _ http.Header, _ error) {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, b.URL, strings.NewReader(`{"jsonrpc":"2.0","id":1,"method":"ping"}`))
	if err != nil {
		return nil, 0, nil, errors.New("its address is not a URL")
	}
	maps.Copy(request.Header, b.Header)
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("Accept", "application/json, text/event-stream")
	response, err := http.DefaultTransport.RoundTrip(request) // a client would follow redirects, and quote the URL
	if err != nil {
		return nil, 0, nil, err
	}
	defer response.Body.Close()
	request = request.Clone(ctx)
	request.URL.RawQuery, request.URL.Fragment = "", ""
	return request, response.StatusCode, response.Header, nil
}

// awaitRedirect ignores a request that lacks this login's state, since any web page can send one.
func awaitRedirect(ctx context.Context, listener net.Listener, state string) (*auth.AuthorizationResult, error) {
	redirects := make(chan url.Values, 1)
	server := &http.Server{ReadHeaderTimeout: requestTimeout, Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		query := r.URL.Query()
		if subtle.ConstantTimeCompare([]byte(query.Get("state")), []byte(state)) != 1 {
			http.Error(w, "This is not the login that ctrlc waits for.", http.StatusBadRequest)
			return
		}
		const page = "ctrlc has the answer. Close this page, and see the terminal for the result.\n"
		w.Header().Set("Content-Length", strconv.Itoa(len(page))) // so that the page is whole when the server closes
		fmt.Fprint(w, page)
		_ = http.NewResponseController(w).Flush()
		select {
		case redirects <- query:
		default:
		}
	})}
	go func() { _ = server.Serve(listener) }() // it ends with Close
	defer server.Close()
	select {
	case <-ctx.Done():
		return nil, ctx.Err()
	case query := <-redirects:
		if query.Has("error") || query.Get("code") == "" {
			return nil, fmt.Errorf("the issuer refused: %.300q", strings.TrimSpace(query.Get("error")+" "+query.Get("error_description")))
		}
		return &auth.AuthorizationResult{Code: query.Get("code"), State: query.Get("state"), Iss: query.Get("iss")}, nil
	}
}
