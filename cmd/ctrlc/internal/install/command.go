package install

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/ctrlc-policy/ctrlc/cmd/ctrlc/internal/recording"
	"github.com/ctrlc-policy/ctrlc/cmd/ctrlc/internal/safefile"
	"github.com/ctrlc-policy/ctrlc/lang"
	"github.com/ctrlc-policy/ctrlc/lang/pattern"
)

// OwnPath returns this program for a client to run. It prefers the path by which the program was found, since a link survives an upgrade.
func OwnPath() (string, error) {
	program, err := os.Executable()
	if found, notFound := exec.LookPath(os.Args[0]); err == nil && notFound == nil && safefile.IsAmong(found, []string{program}) {
		return filepath.Abs(found)
	}
	return program, err
}

// WithPaths adds a flag for each path that is given, since a client may start ctrlc in any directory.
func WithPaths(args []string, flag string, paths ...string) ([]string, error) {
	for _, path := range paths {
		if absolute, err := filepath.Abs(path); err != nil {
			return nil, err
		} else if path != "" {
			args = append(args, flag, absolute)
		}
	}
	return args, nil
}

// Options are what the flags of an installed command say. They are checked now, because a client
// may not show why its gateway stops or its hook blocks every call.
type Options struct {
	Agent, Task, Template, Record string
	// Deadline is the hook's.
	Deadline time.Duration
}

// CheckGateway finds what would keep a gateway from starting with the policy.
func (o Options) CheckGateway(policy *lang.Program) error {
	switch {
	case policy.Tasks != nil && o.Template == "" && o.Task == "":
		return errors.New("the policy has tasks, so every call needs one; add -- --start-task TEMPLATE")
	case o.Template != "" && policy.Task(o.Template) == nil:
		return fmt.Errorf("--start-task: the policy has no task template %q", o.Template)
	}
	return checkRecord(o.Record)
}

// CompleteHook returns the flags that a client's hook still needs, and finds what would block its calls.
func (o Options) CompleteHook(client string, policy *lang.Program) (more []string, err error) {
	if o.Template == "" && len(policy.Tasks) == 1 {
		o.Template = policy.Tasks[0].Template.Name
		more = []string{"--start-task", o.Template}
	}
	switch task, agent := policy.Task(o.Template), cmp.Or(o.Agent, client); {
	case o.Deadline >= hookTimeout:
		return nil, fmt.Errorf("--deadline must be under the client's time-out of %s", hookTimeout)
	case o.Template == "" && policy.Tasks != nil:
		return nil, errors.New("the policy has several task templates; choose one with -- --start-task TEMPLATE")
	case o.Template != "" && task == nil:
		return nil, fmt.Errorf("--start-task: the policy has no task template %q; give the hook's flags anew after --", o.Template)
	case task != nil && !pattern.Subjects.MatchAny(task.Template.Agents, agent):
		return nil, fmt.Errorf("the task template %q does not list the agent %q; list it, or name another with -- --as AGENT", o.Template, agent)
	}
	return more, checkRecord(o.Record)
}

// checkRecord passes over a relative path, which starts from a project that is not known yet.
func checkRecord(path string) error {
	if !filepath.IsAbs(path) {
		return nil
	} else if err := recording.Check(path); err != nil {
		return fmt.Errorf("--record: %w", err)
	}
	return nil
}

// KeptFlags returns those of an installed command's flags that the next installation keeps. Remote is
// as in [Gateway]. The flags for a local gate do not suit one on a server, and it takes an uninstall
// to stop asking a server or following a registry.
func KeptFlags(installed, remote []string) ([]string, error) {
	isReference := func(arg string) bool { return strings.HasPrefix(strings.TrimPrefix(arg, "--bundle="), "oci://") }
	switch hadGate, hasGate := hasFlag(installed, "--gate"), hasFlag(remote, "--gate"); {
	case hadGate && !hasGate:
		return nil, errors.New("the client asks a gate on a server; give --gate again, or uninstall first")
	case remote == nil && slices.ContainsFunc(installed, isReference):
		return nil, errors.New("the client follows a registry; give --bundle again, or uninstall first")
	case hasGate && !hadGate:
		return nil, nil
	case remote != nil: // a key that is no longer given is no longer trusted
		installed = without(without(installed, "--key"), "--digest")
	}
	return without(without(without(installed, "--bundle"), "--gate"), "--gate-token"), nil
}

func hasFlag(args []string, flag string) bool { return len(without(args, flag)) < len(args) }

// without removes a flag and its value.
func without(args []string, flag string) (rest []string) {
	for i := 0; i < len(args); i++ {
		if args[i] == flag {
			i++
		} else if !strings.HasPrefix(args[i], flag+"=") {
			rest = append(rest, args[i])
		}
	}
	return rest
}
