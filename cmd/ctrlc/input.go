package main

import (
	"fmt"
	"io"
	"os"

	"github.com/spf13/cobra"

	"github.com/ctrlc-policy/ctrlc/cmd/ctrlc/internal/input"
	"github.com/ctrlc-policy/ctrlc/lang/codec"
	"github.com/ctrlc-policy/ctrlc/lang/value"
	"github.com/ctrlc-policy/ctrlc/runtime"
)

// openInput opens the one optional path, or standard input for none or "-".
func openInput(cmd *cobra.Command, path []string) (io.ReadCloser, error) {
	if len(path) == 0 || path[0] == "-" {
		return io.NopCloser(cmd.InOrStdin()), nil
	}
	return os.Open(path[0])
}

// readDocument decodes the one JSON value in a file, or in standard input for "-".
// A file that is there but wrong is a refusal.
func readDocument(cmd *cobra.Command, path, what string, into any) error {
	in, err := openInput(cmd, []string{path})
	if err != nil {
		return unusable(err)
	}
	defer in.Close()
	data, err := input.All(in)
	if err != nil {
		return unusable(err)
	}
	if len(data) > value.MaxSize {
		err = fmt.Errorf("it is larger than %d MiB", value.MaxSize>>20)
	} else {
		err = codec.Unmarshal(data, into)
	}
	if err != nil {
		return refused(fmt.Errorf("%s is not %s: %w", path, what, err))
	}
	return nil
}

// readCall reads what an agent asks for. It has no context: the gate supplies that.
func readCall(cmd *cobra.Command, path string) (runtime.Request, error) {
	const what = `a request of only "action" and "arguments"`
	var call struct {
		Action    string      `json:"action"`
		Arguments value.Value `json:"arguments,omitzero"`
	}
	if err := readDocument(cmd, path, what, &call); err != nil {
		return runtime.Request{}, err
	}
	arguments, isObject := call.Arguments.Interface().(map[string]any)
	if !isObject && !call.Arguments.IsZero() {
		return runtime.Request{}, refused(fmt.Errorf("%s is not %s: the arguments are not an object", path, what))
	}
	return runtime.Request{Action: call.Action, Arguments: arguments}, nil
}
