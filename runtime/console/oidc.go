package console

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/coreos/go-oidc/v3/oidc"
	"golang.org/x/oauth2"

	"github.com/ctrlc-policy/ctrlc/runtime/gate"
	"github.com/ctrlc-policy/ctrlc/runtime/identity"
)

const (
	sessionLife = 8 * time.Hour
	signInLife  = 10 * time.Minute
	maxReturnTo = 1024    // bytes, so that the cookie fits
	maxNames    = 1024    // bytes of all of a person's names, for the same reason
	maxAnswer   = 1 << 20 // bytes from the issuer
)

// OIDC is the console's registration at an OpenID Connect issuer, with the redirect URI
// URL + "/console/callback". A person's identity has ClientID as its agent, and them as its user.
type OIDC struct {
	Issuer, ClientID string
	// ClientSecret is empty for a public client.
	ClientSecret string
	// UserClaim names the person. The default is "email", which the issuer must say it has verified.
	UserClaim string
	// APIUserClaim is the claim that names a user in the tokens of agents and of the API, if there is one.
	// The gate is told this name of a person's too, so that they do not count as two.
	APIUserClaim string
}

func (o *OIDC) check() error {
	if u, err := url.Parse(o.Issuer); err != nil || !isSecure(u) {
		return errors.New("the console's issuer is an https URL, or http on loopback")
	} else if o.ClientID == "" {
		return errors.New("the console needs its client id at the issuer")
	}
	return nil
}

// oidcSignIn is the authorization code flow, with PKCE.
type oidcSignIn struct {
	*Console
	OIDC
	roles    func(identity.Identity) Roles
	client   *http.Client
	provider atomic.Pointer[oidc.Provider] // nil until discovery has worked
}

func (c *Console) useOIDC(config OIDC, roles func(identity.Identity) Roles) {
	config.UserClaim = cmp.Or(config.UserClaim, "email")
	s := &oidcSignIn{Console: c, OIDC: config, roles: roles, client: &http.Client{
		Transport: boundedTransport{}, Timeout: requestTimeout, CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}}
	c.identify = s.person
	c.mux.HandleFunc("GET "+Path+"/callback", s.finish)
	c.route("POST", "/sign-out", func(Roles) bool { return true }, func(v *visit) error {
		if err := c.gate.SignOut(v.ctx, v.person.Name); err != nil {
			return err
		}
		s.setCookie(v.w, "session", nil, -time.Second)
		c.say(v.w, http.StatusOK, message{Title: "Signed out"})
		return nil
	})
}

// boundedTransport limits an answer's size, since the OIDC library would read one of any length.
type boundedTransport struct{}

func (boundedTransport) RoundTrip(r *http.Request) (*http.Response, error) {
	response, err := http.DefaultTransport.RoundTrip(r)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(io.LimitReader(response.Body, maxAnswer+1))
	if err != nil {
		return nil, err
	} else if len(body) > maxAnswer {
		return nil, fmt.Errorf("the answer is larger than %d MiB", maxAnswer>>20)
	}
	response.Body = io.NopCloser(bytes.NewReader(body))
	return response, nil
}

// cookieName has a prefix that keeps other hosts of the domain from setting the cookie.
func (s *oidcSignIn) cookieName(purpose string) (name string, isSecure bool) {
	if strings.HasPrefix(s.origin, "https:") {
		return "__Host-ctrlc-" + purpose, true
	}
	return "ctrlc-" + purpose, false
}

// setCookie deletes the cookie if values is nil and its life is negative.
func (s *oidcSignIn) setCookie(w http.ResponseWriter, purpose string, values url.Values, life time.Duration) {
	cookie := &http.Cookie{Path: "/", MaxAge: int(life.Seconds()), HttpOnly: true, SameSite: http.SameSiteLaxMode}
	if cookie.Name, cookie.Secure = s.cookieName(purpose); values != nil {
		cookie.Value = s.signer.sign(purpose, values, time.Now().Add(life))
	}
	http.SetCookie(w, cookie)
}

func (s *oidcSignIn) cookie(r *http.Request, purpose string) url.Values {
	name, _ := s.cookieName(purpose)
	if cookies := r.CookiesNamed(name); len(cookies) == 1 {
		return s.signer.open(purpose, cookies[0].Value)
	}
	return nil
}

func (s *oidcSignIn) person(w http.ResponseWriter, r *http.Request) *person {
	if session := s.cookie(r, "session"); session != nil {
		id := identity.Identity{Agent: s.ClientID, User: session.Get("name")}
		signOuts, isKnown := s.signOuts(w, r, id.User)
		if !isKnown {
			return nil
		} else if signOuts == session.Get("sign-outs") {
			p := s.personOf(id, s.roles(id), session.Get("id"))
			p.CanSignOut, p.options = true, append(p.options, gate.AlsoKnownAs(session["name"]...))
			return p
		}
	}
	if r.Method == http.MethodGet && cmp.Or(r.Header.Get("Sec-Fetch-Mode"), "navigate") == "navigate" {
		s.begin(w, r)
	} else {
		s.say(w, http.StatusUnauthorized, message{"Not signed in", gate.Unauthenticated, "Your session has ended. Reload the page to sign in."})
	}
	return nil
}

// signOuts returns the count that a live session of the user's carries. If the store fails, it answers the request.
func (s *oidcSignIn) signOuts(w http.ResponseWriter, r *http.Request, user string) (count string, isKnown bool) {
	n, err := s.gate.SignOuts(r.Context(), user)
	if err != nil {
		(&visit{Console: s.Console, w: w, r: r}).fail(err)
	}
	return fmt.Sprint(n), err == nil
}

func (s *oidcSignIn) discover(ctx context.Context) (*oidc.Provider, *oauth2.Config, error) {
	provider := s.provider.Load()
	if provider == nil {
		var err error
		var keys struct {
			URL string `json:"jwks_uri"`
		}
		if provider, err = oidc.NewProvider(oidc.ClientContext(ctx, s.client), s.Issuer); err != nil {
			return nil, nil, err
		}
		_ = provider.Claims(&keys) // an empty URL is refused below
		for _, address := range []string{provider.Endpoint().AuthURL, provider.Endpoint().TokenURL, keys.URL} {
			if u, err := url.Parse(address); err != nil || !isSecure(u) {
				return nil, nil, fmt.Errorf("the issuer's endpoint %q is not an https URL", address)
			}
		}
		s.provider.Store(provider)
	}
	scopes := []string{oidc.ScopeOpenID, oidc.ScopeEmail, oidc.ScopeProfile}
	return provider, &oauth2.Config{
		ClientID: s.ClientID, ClientSecret: s.ClientSecret, Endpoint: provider.Endpoint(), RedirectURL: s.origin + Path + "/callback", Scopes: scopes,
	}, nil
}

// begin sends the browser to the issuer. Each attempt has a cookie of its own, so that several tabs can sign in at once.
func (s *oidcSignIn) begin(w http.ResponseWriter, r *http.Request) {
	_, config, err := s.discover(r.Context())
	if err != nil {
		s.report(r, err)
		s.say(w, http.StatusServiceUnavailable, message{"Sign-in is unavailable", "identity_unavailable", "The issuer did not answer as it should. The server's log says why."})
		return
	}
	state, nonce, verifier, to := rand.Text(), rand.Text(), oauth2.GenerateVerifier(), r.URL.RequestURI()
	if len(to) > maxReturnTo {
		to = Path + "/"
	}
	s.setCookie(w, "state-"+state, url.Values{"nonce": {nonce}, "verifier": {verifier}, "to": {to}}, signInLife)
	http.Redirect(w, r, config.AuthCodeURL(state, oidc.Nonce(nonce), oauth2.S256ChallengeOption(verifier)), http.StatusSeeOther)
}

func (s *oidcSignIn) finish(w http.ResponseWriter, r *http.Request) {
	purpose := "state-" + r.URL.Query().Get("state")
	attempt := s.cookie(r, purpose)
	if attempt == nil {
		s.say(w, http.StatusUnauthorized, message{"Not signed in", gate.Unauthenticated, "This sign-in did not start in this browser, or took too long."})
		return
	}
	s.setCookie(w, purpose, nil, -time.Second)
	names, err := s.redeem(r.Context(), r.URL.Query(), attempt)
	if err != nil {
		s.report(r, fmt.Errorf("a sign-in was refused: %w", err))
		s.say(w, http.StatusUnauthorized, message{"Not signed in", gate.Unauthenticated, "The issuer's answer was not accepted. The server's log says why."})
		return
	}
	if signOuts, isKnown := s.signOuts(w, r, names[0]); isKnown {
		s.setCookie(w, "session", url.Values{"name": names, "id": {rand.Text()}, "sign-outs": {signOuts}}, sessionLife)
		http.Redirect(w, r, s.origin+attempt.Get("to"), http.StatusSeeOther)
	}
}

// redeem exchanges the code for an ID token, and returns the names of its person.
func (s *oidcSignIn) redeem(ctx context.Context, answer, attempt url.Values) (names []string, err error) {
	if answer.Has("error") {
		return nil, fmt.Errorf("the issuer said %.100q", answer.Get("error"))
	}
	provider, config, err := s.discover(ctx)
	if err != nil {
		return nil, err
	}
	ctx = oidc.ClientContext(ctx, s.client)
	tokens, err := config.Exchange(ctx, answer.Get("code"), oauth2.VerifierOption(attempt.Get("verifier")))
	if err != nil {
		return nil, err
	}
	text, _ := tokens.Extra("id_token").(string)
	token, err := provider.Verifier(&oidc.Config{ClientID: s.ClientID}).Verify(ctx, text)
	if err != nil {
		return nil, err
	}
	var claims map[string]any
	if err := token.Claims(&claims); err != nil {
		return nil, err
	}
	if !isSame(token.Nonce, attempt.Get("nonce")) {
		return nil, errors.New("the ID token has another nonce")
	} else if (len(token.Audience) > 1 || claims["azp"] != nil) && claims["azp"] != s.ClientID {
		return nil, errors.New("the ID token was issued to another client")
	}
	return s.namesIn(claims)
}

// namesIn returns the person's name, and then the others that a call or an approval of theirs may bear.
func (s *oidcSignIn) namesIn(claims map[string]any) (names []string, err error) {
	if user, _ := claims[s.UserClaim].(string); user == "" {
		return nil, fmt.Errorf("the ID token has no text in the claim %q", s.UserClaim)
	} else if s.UserClaim == "email" && claims["email_verified"] != true {
		return nil, errors.New("the issuer does not say that it has verified the email address; name people by another claim, such as sub")
	}
	for _, claim := range []string{s.UserClaim, s.APIUserClaim, "sub", "email", "preferred_username"} {
		if name, _ := claims[claim].(string); name != "" && !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	if len(strings.Join(names, "")) > maxNames {
		return nil, fmt.Errorf("the names in the ID token take over %d bytes", maxNames)
	}
	return names, nil
}
