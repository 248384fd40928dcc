package identity_test

import (
	"context"
	"crypto/ed25519"
	"fmt"
	"log"
	"net/http"
	"time"

	"github.com/go-jose/go-jose/v4"
	"github.com/go-jose/go-jose/v4/jwt"

	"github.com/ctrlc-policy/ctrlc/runtime/identity"
)

func Example() {
	provider, err := identity.TrustedHeader(identity.HeaderConfig{Agent: "X-Agent", User: "X-User"})
	if err != nil {
		log.Panic(err)
	}
	id, err := provider.Identify(context.Background(), http.Header{"X-Agent": {"support-1"}, "X-User": {"user-17"}})
	fmt.Println(id.Agent, id.User, err)
	_, err = provider.Identify(context.Background(), http.Header{})
	fmt.Println(err)
	// Output:
	// support-1 user-17 <nil>
	// no credential was offered
}

func ExampleJWT() {
	issuerKey, header := issue(map[string]any{
		"iss": "https://login.example.com", "aud": "https://gate.example.com", "exp": time.Now().Add(time.Hour).Unix(),
		"sub": "user-17", "act": map[string]any{"sub": "support-1"}, "jti": "a41f", "email": "user-17@example.com",
	})
	provider, err := identity.JWT(identity.JWTConfig{
		PublicKey: issuerKey, Algorithms: []string{"EdDSA"}, TokenType: "at+jwt",
		Issuer: "https://login.example.com", Audience: "https://gate.example.com",
		AgentClaim: "/act/sub", UserClaim: "sub", Claims: []string{"jti"},
	})
	if err != nil {
		log.Panic(err)
	}
	id, err := provider.Identify(context.Background(), header)
	fmt.Println(id.Agent, id.User, id.Claims, err)
	// Output: support-1 user-17 map[jti:a41f] <nil>
}

// issue stands in for an authorization server.
func issue(claims map[string]any) (ed25519.PublicKey, http.Header) {
	public, private, _ := ed25519.GenerateKey(nil)
	signer, _ := jose.NewSigner(jose.SigningKey{Algorithm: jose.EdDSA, Key: private}, new(jose.SignerOptions).WithType("at+jwt"))
	token, _ := jwt.Signed(signer).Claims(claims).Serialize()
	return public, http.Header{"Authorization": {"Bearer " + token}}
}
