// Package keyfile reads and writes Ed25519 keys as OpenSSL does: a private key
// as PKCS #8 and a public one as a SubjectPublicKeyInfo, both in PEM.
//
// No error quotes a file's content, since any file may turn out to be a secret.
package keyfile

import (
	"crypto/ecdh"
	"crypto/ecdsa"
	"crypto/ed25519"
	"crypto/rsa"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"strings"

	"github.com/ctrlc-policy/ctrlc/cmd/ctrlc/internal/safefile"
)

const (
	privateLabel = "PRIVATE KEY"
	publicLabel  = "PUBLIC KEY"
)

var (
	errDamaged = errors.New("a key in it is damaged or cut short")
	errOpenSSH = errors.New("it holds an OpenSSH key, not a PEM one; ctrlc keygen makes a pair")
)

// Encode returns the content of a key's private and public files.
func Encode(key ed25519.PrivateKey) (private, public []byte, err error) {
	if len(key) != ed25519.PrivateKeySize {
		return nil, nil, errors.New("not an Ed25519 private key")
	}
	if private, err = x509.MarshalPKCS8PrivateKey(key); err != nil {
		return nil, nil, err
	}
	public, err = EncodePublic(key.Public().(ed25519.PublicKey))
	return pem.EncodeToMemory(&pem.Block{Type: privateLabel, Bytes: private}), public, err
}

// EncodePublic returns the content of a file of public keys.
func EncodePublic(keys ...ed25519.PublicKey) (text []byte, err error) {
	for _, key := range keys {
		der, err := x509.MarshalPKIXPublicKey(key)
		if err != nil {
			return nil, err
		}
		text = append(text, pem.EncodeToMemory(&pem.Block{Type: publicLabel, Bytes: der})...)
	}
	return text, nil
}

// ReadPrivate returns the one key in a file.
func ReadPrivate(path string) (ed25519.PrivateKey, error) {
	keys, err := read[ed25519.PrivateKey](path, privateLabel, x509.ParsePKCS8PrivateKey)
	if err != nil {
		return nil, err
	}
	if len(keys) > 1 {
		return nil, fmt.Errorf("%s: it holds %d private keys; keep each in a file of its own", path, len(keys))
	}
	return keys[0], nil
}

// ReadPublic returns every key in a file, of which there is at least one.
func ReadPublic(path string) ([]ed25519.PublicKey, error) {
	return read[ed25519.PublicKey](path, publicLabel, x509.ParsePKIXPublicKey)
}

func read[Key any](path, label string, parse func([]byte) (any, error)) ([]Key, error) {
	blocks, err := readBlocks(path)
	if err != nil {
		return nil, err
	}
	keys := make([]Key, len(blocks))
	for i, block := range blocks {
		if keys[i], err = parseBlock[Key](block, label, parse); err != nil {
			if len(blocks) > 1 {
				path = fmt.Sprintf("%s, block %d", path, i+1)
			}
			return nil, fmt.Errorf("%s: %w", path, err)
		}
	}
	return keys, nil
}

func parseBlock[Key any](block *pem.Block, label string, parse func([]byte) (any, error)) (key Key, err error) {
	if block.Type != label {
		return key, wrongLabel(block.Type, label)
	}
	parsed, err := parse(block.Bytes)
	if err != nil {
		return key, errors.New("the key is damaged, or of another algorithm than Ed25519")
	}
	if key, ok := parsed.(Key); ok {
		return key, nil
	}
	switch parsed.(type) {
	case *rsa.PrivateKey, *rsa.PublicKey:
		return key, wrongAlgorithm("an RSA")
	case *ecdsa.PrivateKey, *ecdsa.PublicKey:
		return key, wrongAlgorithm("an ECDSA")
	case *ecdh.PrivateKey, *ecdh.PublicKey:
		return key, wrongAlgorithm("an X25519")
	}
	return key, wrongAlgorithm("another kind of")
}

func wrongLabel(found, wanted string) error {
	switch {
	case strings.HasPrefix(found, "OPENSSH "):
		return errOpenSSH
	case strings.HasPrefix(found, "RSA "):
		return wrongAlgorithm("an RSA")
	case strings.HasPrefix(found, "EC "):
		return wrongAlgorithm("an ECDSA")
	case found == "CERTIFICATE":
		return errors.New("it holds a certificate, not a key")
	case wanted == publicLabel && strings.HasSuffix(found, privateLabel):
		return errors.New("it holds a private key, where a public one is wanted; give the .pub file, and keep this one secret")
	case found == publicLabel:
		return errors.New("it holds a public key, where a private one is wanted")
	case found == "ENCRYPTED "+privateLabel:
		return errors.New("the key is encrypted; decrypt it with openssl pkey")
	}
	return fmt.Errorf("it holds PEM, but not BEGIN %s", wanted)
}

func wrongAlgorithm(name string) error {
	return fmt.Errorf("it holds %s key, not an Ed25519 one; ctrlc keygen makes a pair", name)
}

// WritePair creates NAME.pub and then NAME, so that a failure never leaves the private key on the disk.
func WritePair(name string, key ed25519.PrivateKey) error {
	private, public, err := Encode(key)
	if err != nil {
		return err
	}
	return safefile.CreateAll(
		safefile.File{Path: name + ".pub", Data: public, Permissions: 0o644},
		safefile.File{Path: name, Data: private, Permissions: 0o600},
	)
}
