package input

import (
	"bytes"
	"fmt"
	"slices"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/ctrlc-policy/ctrlc/lang/value"
)

// findMember returns the text of a member of a JSON object and its offset, or nil if there is none.
func findMember(object []byte, name string) (text []byte, offset int) {
	decoder := jsontext.NewDecoder(bytes.NewBuffer(object))
	if token, err := decoder.ReadToken(); err != nil || token.Kind() != '{' {
		return nil, 0
	}
	for decoder.PeekKind() == '"' {
		key, err := decoder.ReadToken()
		isWanted := err == nil && key.String() == name
		if text, err = decoder.ReadValue(); err != nil {
			break
		} else if end := int(decoder.InputOffset()); isWanted {
			return object[end-len(text) : end], end - len(text)
		}
	}
	return nil, 0
}

// InEnvironment puts the environment into a request line that names none, and refuses a
// line that names another. It edits the text, so that the arguments stay as they were written.
func InEnvironment(line []byte, environment string) ([]byte, error) {
	if environment == "" {
		return line, nil
	}
	request, err := value.Parse(line)
	if err != nil {
		return nil, err
	}
	member := `"environment":` + value.OfString(environment).String()
	switch context := request.Get("context"); {
	case request.Kind() != value.Object:
		return line, nil // the evaluator refuses it
	case context.IsZero():
		return insertMember(line, 0, request, `"context":{`+member+"}"), nil
	case context.Kind() == value.Object && context.Get("environment").IsZero():
		_, offset := findMember(line, "context")
		return insertMember(line, offset, context, member), nil
	case context.Get("environment").Text() != environment:
		return nil, fmt.Errorf("the request's context is not for the environment %q, which is the only one being decided", environment)
	}
	return line, nil
}

// insertMember adds a member to the first object at or after an offset.
func insertMember(text []byte, offset int, object value.Value, member string) []byte {
	if len(object.Members()) > 0 {
		member += ","
	}
	at := offset + bytes.IndexByte(text[offset:], '{') + 1
	return slices.Concat(text[:at], []byte(member), text[at:])
}
