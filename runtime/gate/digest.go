package gate

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"hash"
	"sync"
)

// digest hides text under the store's key, because a plain hash of a small amount could be
// guessed. The kind keeps equal texts of different things apart.
func (t *txn) digest(kind, text string) string {
	if text == "" {
		return ""
	}
	return keyedDigest(t.Meta.DigestKey, kind, text)
}

// macs holds those that are not in use. Making one costs more than a short digest does.
var macs sync.Pool

type keyedMAC struct {
	hash.Hash
	key string
}

func keyedDigest(key, kind, text string) string {
	mac, _ := macs.Get().(*keyedMAC)
	if mac == nil || mac.key != key {
		mac = &keyedMAC{hmac.New(sha256.New, []byte(key)), key}
	}
	defer macs.Put(mac)
	mac.Reset()
	mac.Write([]byte(kind + "\n" + text))
	return string(hex.AppendEncode(append(make([]byte, 0, 12+2*sha256.Size), "hmac-sha256:"...), mac.Sum(nil)))
}
