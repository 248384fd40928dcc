package console_test

import (
	"crypto"
	"crypto/rand"
	"crypto/rsa"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"golang.org/x/oauth2"

	"github.com/ctrlc-policy/ctrlc/runtime/console"
	"github.com/ctrlc-policy/ctrlc/runtime/gate"
)

var issuerKey = sync.OnceValue(func() *rsa.PrivateKey { return sure(rsa.GenerateKey(rand.Reader, 2048)) })

// newIssuer signs anyone in at once. The changes replace claims of its ID tokens.
func newIssuer(t *testing.T, changes map[string]any) string {
	mux, encode := http.NewServeMux(), base64.RawURLEncoding.EncodeToString
	server := httptest.NewServer(mux)
	t.Cleanup(server.Close)
	mux.HandleFunc("/.well-known/openid-configuration", func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprintf(w, `{"issuer":"%[1]s","authorization_endpoint":"%[1]s/authorize","token_endpoint":"%[1]s/token","jwks_uri":"%[1]s/keys"}`, server.URL)
	})
	mux.HandleFunc("/keys", func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprintf(w, `{"keys":[{"kty":"RSA","e":"AQAB","n":%q}]}`, encode(issuerKey().N.Bytes()))
	})
	mux.HandleFunc("/authorize", func(w http.ResponseWriter, r *http.Request) {
		answer := url.Values{"state": {r.FormValue("state")}, "code": {r.FormValue("code_challenge") + " " + r.FormValue("nonce")}}
		http.Redirect(w, r, r.FormValue("redirect_uri")+"?"+answer.Encode(), http.StatusFound)
	})
	mux.HandleFunc("/token", func(w http.ResponseWriter, r *http.Request) {
		challenge, nonce, _ := strings.Cut(r.FormValue("code"), " ")
		if _, secret, _ := r.BasicAuth(); secret != "secret" || oauth2.S256ChallengeFromVerifier(r.FormValue("code_verifier")) != challenge {
			http.Error(w, "invalid_grant", http.StatusBadRequest)
			return
		}
		claims := map[string]any{
			"iss": server.URL, "aud": "console", "sub": "1", "exp": time.Now().Add(time.Hour).Unix(), "nonce": nonce, "email": "approver@example.com", "email_verified": true,
		}
		maps.Copy(claims, changes)
		signed := encode([]byte(`{"alg":"RS256"}`)) + "." + encode(sure(json.Marshal(claims)))
		sum := sha256.Sum256([]byte(signed))
		w.Header().Set("Content-Type", "application/json")
		fmt.Fprintf(w, `{"access_token":"a","token_type":"Bearer","id_token":"%s.%s"}`, signed, encode(sure(rsa.SignPKCS1v15(nil, issuerKey(), crypto.SHA256, sum[:]))))
	})
	return server.URL
}

// withIssuer serves two consoles, which take requests in turn as hosts behind a load balancer do.
func (r *rig) withIssuer(issuer string) *rig {
	config := console.Config{Gate: r.host, URL: r.url, Roles: roles, OIDC: &console.OIDC{Issuer: issuer, ClientID: "console", ClientSecret: "secret", APIUserClaim: "uid"}}
	hosts := [...]http.Handler{sure(console.New(config)), sure(console.New(config))}
	var turn atomic.Int64
	r.serve(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { hosts[turn.Add(1)%2].ServeHTTP(w, r) }))
	return r
}

func TestSigningInAtAnIssuer(t *testing.T) {
	r := newRig(t).withIssuer(newIssuer(t, nil))
	at, c := approvals+r.ask("mail.send", nil), r.client()
	page := c.get(at).want(200, "Request for approval", "approver@example.com")
	c.get("/console/tasks").want(403, "role_required", "console/approver@example.com")

	session := c.Jar.Cookies(page.Request.URL)[0].String()
	r.client("Sec-Fetch-Mode", "cors", "Cookie", session).get(at).want(200)
	r.client("Sec-Fetch-Mode", "cors", "Cookie", strings.Replace(session, "approver", "operator", 1)).get(at).want(401, gate.Unauthenticated)
	r.client("X-Agent", "sso", "X-User", "approver").do(at+"/approve", page.form()).want(401, gate.Unauthenticated)
	r.client().get(page.Request.Response.Request.URL.String()).want(401, "did not start in this browser")
	other := r.client()
	other.get(at).want(200)
	other.do(at+"/approve", page.form()).want(403, "forged_request")

	c.do(at+"/approve", page.form()).want(200, "Approved by approver@example.com")
	c.do("/console/sign-out", page.form()).want(200, "Signed out")
	c.do(at+"/reject", page.form()).want(401, gate.Unauthenticated)
}

func TestSigningOutEndsEveryCopyOfTheSession(t *testing.T) {
	r := newRig(t).withIssuer(newIssuer(t, nil))
	id, owner := r.ask("mail.send", nil), r.client()
	var copied *client
	for range 2 { // the person can sign in again, and out again
		page := owner.get(approvals + id).want(200)
		copied = r.client("Sec-Fetch-Mode", "cors", "Cookie", owner.Jar.Cookies(page.Request.URL)[0].String())
		sure(0, r.host.SignOut(t.Context(), "someone@example.com"))
		copied.get(approvals + id).want(200)
		owner.do("/console/sign-out", page.form()).want(200, "Signed out")
		copied.get(approvals+id).want(401, gate.Unauthenticated)
		copied.do(approvals+id+"/approve", page.form()).want(401, gate.Unauthenticated)
	}
	r.wantState(id, gate.Pending)
	sure(0, r.host.Close())
	copied.get("/console/on-call").want(503, gate.StoreUnavailable)
}

func TestAPersonIsKnownByEachNameInTheirToken(t *testing.T) {
	for _, claim := range []string{"sub", "preferred_username", "uid"} {
		for _, c := range [][2]string{{"user-1", gate.OwnRequest}, {"kim", gate.AlreadyApproved}, {"lee", "2 of 2"}} {
			r := newRig(t).withIssuer(newIssuer(t, map[string]any{claim: c[0]}))
			id, browser := r.ask("payout", nil), r.client()
			sure(0, r.host.Approver(gate.Actor{Name: "kim", Verified: true}).Approve(t.Context(), id))
			status := map[bool]int{true: 200, false: 403}[c[0] == "lee"]
			browser.do(approvals+id+"/approve", browser.get(approvals+id).form()).want(status, c[1])
		}
	}
}

func TestABadIDTokenSignsNobodyIn(t *testing.T) {
	for _, changes := range []map[string]any{
		{"nonce": "other"}, {"aud": "other"}, {"aud": []string{"console", "other"}}, {"iss": "https://other.example"}, {"exp": 1},
		{"email_verified": false}, {"email_verified": nil}, {"email": 7}, {"sub": strings.Repeat("x", 2000)},
	} {
		newRig(t).withIssuer(newIssuer(t, changes)).client().get("/console/").want(401, "was not accepted")
	}
	newRig(t).withIssuer(newIssuer(t, nil)+"/absent").client().get("/console/").want(503, "identity_unavailable")
}

func TestAnIssuersAnswerIsAtMostOneMebibyte(t *testing.T) {
	sound := newIssuer(t, nil)
	for size, want := range map[int]string{1 << 20: "was not accepted", 1<<20 + 1: "identity_unavailable"} {
		padded := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			// The sign-in then gets as far as the token, which is another issuer's.
			text := fmt.Sprintf(`{"issuer":"http://%s","authorization_endpoint":"%[2]s/authorize","token_endpoint":"%[2]s/token","jwks_uri":"%[2]s/keys"}`, r.Host, sound)
			fmt.Fprint(w, text, strings.Repeat(" ", size-len(text)))
		}))
		t.Cleanup(padded.Close)
		status := map[bool]int{true: 401, false: 503}[size == 1<<20]
		newRig(t).withIssuer(padded.URL).client().get("/console/").want(status, want)
	}
}
