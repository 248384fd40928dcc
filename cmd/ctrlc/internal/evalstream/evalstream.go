// Package evalstream answers a stream of requests, for "ctrlc eval".
package evalstream

import (
	"bufio"
	"io"
	"time"

	"github.com/ctrlc-policy/ctrlc/cmd/ctrlc/internal/input"
	"github.com/ctrlc-policy/ctrlc/compiler/diag"
	"github.com/ctrlc-policy/ctrlc/runtime"
)

// Decide writes a decision for each line. If environment is not empty, a line may name no other.
func Decide(ev *runtime.Evaluator, environment string, in io.Reader, w io.Writer) error {
	out := bufio.NewWriterSize(w, 64<<10)
	var decision runtime.Decision
	var text []byte
	for line, err := range input.Lines(input.Flushing{In: in, Out: out}) {
		if err != nil {
			return err
		}
		if placed, err := input.InEnvironment(line, environment); err != nil {
			decision = runtime.Decision{Verdict: runtime.Deny, Reason: runtime.InvalidRequest, Detail: err.Error()}
		} else {
			decision = ev.DecideLine(placed, time.Now())
		}
		if decision.Reason == runtime.InvalidRequest {
			if advice := input.LineAdvice(line); advice != "" {
				decision.Detail += "; " + advice
			}
		}
		text = append(decision.AppendJSON(text[:0]), '\n')
		if _, err := out.Write(diag.PrintableJSON(text)); err != nil {
			return err
		}
	}
	return out.Flush()
}
