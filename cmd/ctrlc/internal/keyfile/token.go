package keyfile

import (
	"bytes"
	"fmt"
)

// ReadToken returns the bearer token in a file.
func ReadToken(path string) (string, error) {
	token, err := ReadSecret(path)
	if err == nil && bytes.ContainsFunc(token, func(r rune) bool { return r <= ' ' || r > '~' }) {
		return "", fmt.Errorf("%s must hold one token, in ASCII, and nothing else", path)
	}
	return string(token), err
}
