package input

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/ctrlc-policy/ctrlc/bundle"
	"github.com/ctrlc-policy/ctrlc/lang/codec"
	"github.com/ctrlc-policy/ctrlc/lang/value"
	"github.com/ctrlc-policy/ctrlc/runtime"
)

// InvalidError is about a file that was read, and does not hold what it should.
type InvalidError struct {
	path, what string
	err        error
}

func (e *InvalidError) Error() string { return fmt.Sprintf("%s is not %s: %v", e.path, e.what, e.err) }
func (e *InvalidError) Unwrap() error { return e.err }

// Document decodes the one JSON value in a file, or in standard input for "-".
func Document(path, what string, into any) error {
	_, err := decodeFile(path, what, into)
	return err
}

func decodeFile(path, what string, into any) (text []byte, _ error) {
	in, err := Open([]string{path})
	if err != nil {
		return nil, err
	}
	defer Close(in)
	if text, err = All(in); err != nil {
		return nil, err
	}
	if len(text) > value.MaxSize {
		err = fmt.Errorf("it is larger than %d MiB", value.MaxSize>>20)
	} else if err = codec.Unmarshal(text, into); err == nil {
		return text, nil
	} else if advice := Advice(text); advice != "" {
		err = fmt.Errorf("%w; %s", err, advice)
	}
	return nil, &InvalidError{path, what, err}
}

// Call reads what an agent asks for, and the text of its arguments. It has no context: the gate supplies that.
func Call(path string) (_ runtime.Request, written []byte, _ error) {
	const what = `a request of only "action" and "arguments"`
	var call struct {
		Action    string      `json:"action"`
		Arguments value.Value `json:"arguments,omitzero"`
	}
	text, err := decodeFile(path, what, &call)
	if err != nil {
		return runtime.Request{}, nil, err
	}
	arguments, isObject := call.Arguments.Interface().(map[string]any)
	if !isObject && !call.Arguments.IsZero() {
		return runtime.Request{}, nil, &InvalidError{path, what, errors.New("the arguments are not an object")}
	}
	written, _ = findMember(text, "arguments")
	return runtime.Request{Action: call.Action, Arguments: arguments}, written, nil
}

// Bundle reads a bundle's file. It stops one byte past the size limit, so that the loader refuses it.
func Bundle(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return nil, err
	}
	data := bytes.NewBuffer(make([]byte, 0, min(info.Size(), bundle.MaxSize)+2*bytes.MinRead))
	_, err = data.ReadFrom(io.LimitReader(file, bundle.MaxSize+1))
	return data.Bytes(), err
}
