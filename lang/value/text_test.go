package value_test

import (
	"math/rand/v2"
	"reflect"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/ctrlc-policy/ctrlc/lang/value"
)

// Every byte at every place of every length, since each length reads its own words.
func TestWordwiseChecksSeeEveryByte(t *testing.T) {
	for length := 1; length <= 40; length++ {
		for at := range length {
			for c := range 256 {
				text := []byte(strings.Repeat("_", length))
				text[at] = byte(c)
				if s := string(text); value.IsText(s) != utf8.ValidString(s) || value.IsPlain(s) != (c < 128 && (c < 'A' || c > 'Z')) {
					t.Fatalf("%q: IsText %v, IsPlain %v", s, value.IsText(s), value.IsPlain(s))
				}
			}
		}
	}
}

func TestAWholeOutlineSeesEveryByte(t *testing.T) {
	for length := 1; length <= 40; length++ {
		plain := value.OutlineOf(strings.Repeat("\x00", length))
		if plain.IsWhole() != (length <= 24) || plain.IsASCII() != plain.IsWhole() || plain == value.OutlineOf(strings.Repeat("\x00", length-1)) {
			t.Fatalf("%d bytes: %v", length, plain)
		}
		for at := 0; at < length && plain.IsWhole(); at++ {
			text := make([]byte, length)
			text[at] = 0x80
			if other := value.OutlineOf(string(text)); other == plain || other.IsASCII() {
				t.Fatalf("byte %d of %d is not seen", at, length)
			}
		}
	}
}

func convertLike(a *value.Arena, likely *value.Keys, m map[string]any) (value.Value, error) {
	if v, ok := a.ObjectLike(likely, m, 3); ok {
		return v, nil
	}
	v, err := a.Object(m, 3)
	if err == nil {
		likely.Learn(v, map[string]string{"b": "b"})
	}
	return v, err
}

func TestLikelyKeysChangeNoResult(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	keys := []string{"a", "b", "c", "A", "\xff"}
	values := []any{1, int64(2), "x", true, 2.5, nil, "\xff", []any{1}, map[string]any{"B": 1}, struct{}{}}
	var likely value.Keys
	for range 20_000 {
		m := map[string]any{}
		for range random.IntN(5) {
			m[keys[random.IntN(1+random.IntN(len(keys)))]] = values[random.IntN(1+random.IntN(len(values)))]
		}
		var quick, slow value.Arena
		got, gotErr := convertLike(&quick, &likely, m)
		want, wantErr := slow.Object(m, 3)
		// It may forget that the keys are plain, which only costs a closer look.
		if (gotErr == nil) != (wantErr == nil) || gotErr == nil && (!reflect.DeepEqual(got.Interface(), want.Interface()) || quick.HasOnlyPlainKeys() && !slow.HasOnlyPlainKeys()) {
			t.Fatalf("%v: got %v, %v; want %v, %v", m, got, gotErr, want, wantErr)
		}
	}
	var arena value.Arena
	for size, fits := range map[int]bool{1: true, value.MaxSize: false} {
		for range 2 { // the second time its key is known
			if _, err := convertLike(&arena, &likely, map[string]any{"a": strings.Repeat("x", size)}); (err == nil) != fits {
				t.Errorf("%d bytes: %v", size, err)
			}
		}
	}
}
