package codec_test

import (
	"strings"
	"testing"

	"github.com/ctrlc-policy/ctrlc/lang/codec"
)

type part struct {
	Left  *part  `json:"left,omitzero" codec:"shared"`
	Name  string `json:"name,omitzero"`
	Right *part  `json:"right,omitzero" codec:"shared"`
}

func TestSharedFields(t *testing.T) {
	long := strings.Repeat("x", 2000)
	for _, c := range []struct {
		left, right string
		shared      bool
	}{
		{`{"name":"a"}`, `{"name":"a"}`, true},
		{`{"left":{},"name":"a"}`, `{"left":{},"name":"a"}`, true},
		{`{"name":"{a}"}`, `{"name":"{a}"}`, true},
		{`{"name":"a"}`, `{"name":"b"}`, false},
		{`{"left":{}}`, `{"left":{},"name":"a"}`, false},
		{`{"name":"}a"}`, `{"name":"}b"}`, false},
		{`{"name":"{a"}`, `{"name":"{b"}`, false},
		{`{"name":"` + long + `a"}`, `{"name":"` + long + `b"}`, false},
	} {
		text := `{"left":` + c.left + `,"right":` + c.right + `}`
		var whole part
		if err := codec.Unmarshal([]byte(text), &whole); err != nil {
			t.Fatalf("%s: %v", text, err)
		}
		if shared := whole.Left == whole.Right; shared != c.shared {
			t.Errorf("%s: shared is %v", text, shared)
		}
		if again := string(codec.Append([]byte("before"), &whole)); again != "before"+text {
			t.Errorf("%s is written as %s", text, again)
		}
	}
}

func TestSharedFieldsAreStillChecked(t *testing.T) {
	for text, want := range map[string]string{
		`{"left":{"name":"a"},"right"{"name":"a"}}`:            "after object name",
		`{"left":{"name":"a"},"left":{"name":"a"}}`:            `the key "left" is repeated`,
		`{"left":{"name":"a"},"right":{"name":"a","other":1}}`: `right: unknown field "other"`,
		`{"left":{"name":"a"},"right":null}`:                   "right: null does not belong here",
	} {
		if err := codec.Unmarshal([]byte(text), new(part)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %s", text, err, want)
		}
	}
}
