package chain

import (
	"encoding/binary"
	"encoding/hex"
	"strings"
)

// digests are the forms of text that are stored as bytes, at half the size. Such a text starts with the
// number -1-i, where i is its form's index here. Any other text starts with its length.
var digests = [...]struct {
	prefix string
	size   int
}{{"sha256:", 32}, {"hmac-sha256:", 32}, {"", 16}}

func appendText(dst []byte, text string) []byte {
	for i, form := range digests {
		if digits, ok := strings.CutPrefix(text, form.prefix); ok && len(digits) == 2*form.size && !strings.ContainsAny(digits, "ABCDEF") {
			if packed, err := hex.AppendDecode(binary.AppendVarint(dst, int64(-1-i)), []byte(digits)); err == nil {
				return packed
			}
		}
	}
	return append(binary.AppendVarint(dst, int64(len(text))), text...)
}

// texts are the [common] fields of one event.
type texts [commonCount]string

func (t *texts) append(dst []byte) []byte {
	for _, text := range t {
		dst = appendText(dst, text)
	}
	return dst
}

func (r *reader) texts() (t texts) {
	for i := range t {
		t[i] = r.text()
	}
	return t
}

// reader decodes a row's body. After an error it returns zeros.
type reader struct {
	data      []byte
	isDamaged bool
}

func (r *reader) fail() { r.data, r.isDamaged = nil, true }

func (r *reader) take(size int) (taken []byte) {
	if size > len(r.data) {
		r.fail()
		return make([]byte, size)
	}
	taken, r.data = r.data[:size], r.data[size:]
	return taken
}

func (r *reader) number() int64 {
	n, size := binary.Varint(r.data)
	if size <= 0 {
		r.fail()
		return 0
	}
	r.data = r.data[size:]
	return n
}

func (r *reader) text() string {
	switch n := r.number(); {
	case n < -int64(len(digests)) || n > int64(len(r.data)):
		r.fail()
		return ""
	case n < 0:
		form := digests[-1-n]
		return string(hex.AppendEncode(append(make([]byte, 0, 80), form.prefix...), r.take(form.size)))
	default:
		return string(r.take(int(n)))
	}
}
