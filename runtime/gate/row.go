package gate

import (
	"github.com/ctrlc-policy/ctrlc/lang/codec"
	"github.com/ctrlc-policy/ctrlc/lang/value"
)

func toJSON(source any) string { return string(codec.Append(nil, source)) }

// A row's JSON wraps values that may themselves be as deep as a request.
const rowDepth = 8 * value.MaxDepth

func decode[T any](t *txn, body []byte) *T {
	var r value.Reader
	r.Reset(body, rowDepth)
	item := new(T)
	t.Fail(codec.Decode(&r, item))
	return item
}

// load reads every row of a query whose one column is the JSON of a T.
func load[T any](t *txn, query string, args ...any) []*T {
	var all []*T
	var body []byte
	t.Row(query, args...).Each(func() { all = append(all, decode[T](t, body)) }, &body)
	if t.Failed() {
		return nil
	}
	return all
}

// loadOne returns nil if there is no such row.
func loadOne[T any](t *txn, query string, key any) *T {
	if text, ok := key.(string); ok && !isName(text) {
		return nil
	}
	if all := load[T](t, query, key); all != nil {
		return all[0]
	}
	return nil
}
