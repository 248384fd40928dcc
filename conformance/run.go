package conformance

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"sync"
	"sync/atomic"
	"time"

	"github.com/ctrlc-policy/ctrlc/conformance/internal/casefile"
)

// DefaultTimeout is how long an evaluator has for one bundle, unless it is told otherwise.
const DefaultTimeout = 30 * time.Second

// After this many launches have hung, the rest fail without being tried.
const maxHangs = 3

// Evaluator is the command under test.
type Evaluator struct {
	// Command is the program and its first arguments. A bundle's path is added.
	Command []string
	// Timeout limits each launch; zero means DefaultTimeout.
	Timeout time.Duration
	// AllFields also demands the fields of an answer that may be left out.
	AllFields bool
	// Progress, if not nil, is called after each launch, from several goroutines.
	Progress func(done, total int64)
}

type runner struct {
	Evaluator
	dir      string
	hangs    atomic.Int32
	done     atomic.Int64
	outcomes map[*casefile.Bundle]*outcome
}

// Run launches the evaluator once for each bundle, several at a time. What the
// evaluator gets wrong is in the report; an error means that there is no verdict.
func (s *Suite) Run(ctx context.Context, e Evaluator) (*Report, error) {
	if len(e.Command) == 0 {
		return nil, errors.New("there is no command to test")
	}
	if _, err := exec.LookPath(e.Command[0]); err != nil {
		return nil, fmt.Errorf("cannot run the evaluator: %w", err)
	}
	e.Timeout = cmp.Or(e.Timeout, DefaultTimeout)
	dir, err := os.MkdirTemp("", "ctrlc-conformance-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)

	r := &runner{Evaluator: e, dir: dir, outcomes: map[*casefile.Bundle]*outcome{}}
	var sound, unsound []*casefile.Bundle
	for _, b := range s.bundles {
		if r.outcomes[b] = new(outcome); b.Control == nil {
			sound = append(sound, b)
		} else {
			unsound = append(unsound, b)
		}
	}
	// The sound bundles go first, since they are the controls of the others.
	if err := errors.Join(r.tryAll(ctx, sound), r.tryAll(ctx, unsound), context.Cause(ctx)); err != nil {
		return nil, err
	}
	return s.report(r.outcomes, e.AllFields), nil
}

func (r *runner) tryAll(ctx context.Context, bundles []*casefile.Bundle) error {
	var running sync.WaitGroup
	slots := make(chan struct{}, runtime.GOMAXPROCS(0))
	errs := make([]error, len(bundles))
	for i, b := range bundles {
		slots <- struct{}{}
		running.Go(func() {
			*r.outcomes[b], errs[i] = r.try(ctx, b)
			if r.Progress != nil {
				r.Progress(r.done.Add(1), int64(len(r.outcomes)))
			}
			<-slots
		})
	}
	running.Wait()
	return cmp.Or(errs...)
}

func (r *runner) try(ctx context.Context, b *casefile.Bundle) (outcome, error) {
	if b.Control != nil && r.outcomes[b.Control].problem != "" {
		return outcome{problem: "a refusal proves nothing, since the evaluator also fails on the sound bundle " + b.Control.Name}, nil
	}
	if r.hangs.Load() >= maxHangs {
		return outcome{problem: fmt.Sprintf("not tried, after %d launches had hung", maxHangs)}, nil
	}
	path := filepath.Join(r.dir, b.Name+".bundle")
	if err := os.WriteFile(path, b.Data, 0o666); err != nil {
		return outcome{}, err
	}
	l := r.launch(ctx, path, b.Input)
	if l.hung {
		r.hangs.Add(1)
	}
	return l.outcome(b), nil
}
