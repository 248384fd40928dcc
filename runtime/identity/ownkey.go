package identity

import (
	"crypto/ed25519"
	"errors"
	"time"

	"github.com/go-jose/go-jose/v4"
	"github.com/go-json-experiment/json"
)

const ownIssuer, ownAudience, ownTokenType = "ctrlc-token", "ctrlc", "at+jwt"

// OwnKey accepts the tokens that [Issue] signs with the key's private half. It is for a server
// with no issuer. Whoever holds the private key can be anyone.
func OwnKey(public ed25519.PublicKey) (Provider, error) {
	return JWT(JWTConfig{
		PublicKey: public, Algorithms: []string{string(jose.EdDSA)}, Issuer: ownIssuer, Audience: ownAudience, TokenType: ownTokenType,
		AgentClaim: "client_id", UserClaim: "sub",
	})
}

// Issue returns a token for [OwnKey]. The user is required, since a runner's calls without one
// all share a task, and so narrow each other.
func Issue(key ed25519.PrivateKey, agent, user string, expiresAt time.Time) (string, error) {
	if user == "" {
		return "", errors.New("a token needs a user, since calls with the same agent and user share one task")
	} else if err := (Identity{Agent: agent, User: user}).check(); err != nil {
		return "", err
	}
	payload, err := json.Marshal(map[string]any{"iss": ownIssuer, "aud": ownAudience, "client_id": agent, "sub": user, "exp": expiresAt.Unix()})
	if err != nil {
		return "", err
	}
	signer, err := jose.NewSigner(jose.SigningKey{Algorithm: jose.EdDSA, Key: key}, new(jose.SignerOptions).WithType(ownTokenType))
	if err != nil {
		return "", err
	}
	signed, err := signer.Sign(payload)
	if err != nil {
		return "", err
	}
	return signed.CompactSerialize()
}
