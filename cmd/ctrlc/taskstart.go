package main

import (
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/ctrlc-policy/ctrlc/lang"
	"github.com/ctrlc-policy/ctrlc/runtime/gate"
)

type startFlags struct {
	enforceFlags
	dispatcher      string
	binds           bindFlags
	labels, sources []string
	unclassified    bool
}

func newTaskStart() *cobra.Command {
	var f startFlags
	cmd := &cobra.Command{
		Use:   "start --bundle FILE TEMPLATE",
		Short: "Start a task, and print its graph id",
		Long: `Start is for whoever dispatches work, never for the agent. Say what the task starts
with, such as a prompt or restored memory, by --label, --unclassified and --from: the
events that those fire narrow it before its first call.

If such an event needs an acknowledgement, start prints the id and exits with 4. Keep
the inputs from the agent until ctrlc task ack has given it.`,
		Example: "  graph=$(ctrlc task start --bundle policy.bundle reconcile --bind account=A-17)",
		Args:    cobra.ExactArgs(1),
		RunE:    func(cmd *cobra.Command, args []string) error { return f.start(cmd, args[0]) },
	}
	f.enforceFlags.addTo(cmd)
	addSingle(cmd, &f.dispatcher, "as", "the `USER` to record in the log (default: your account's name)")
	f.binds.addTo(cmd)
	cmd.Flags().StringArrayVar(&f.labels, "label", nil, "an input has this `LABEL`")
	cmd.Flags().StringArrayVar(&f.sources, "from", nil, "an input comes from the task with this `GRAPH` id, and carries what fired there")
	cmd.Flags().BoolVar(&f.unclassified, "unclassified", false, "nobody has labelled an input, so it may have any label")
	return cmd
}

func (f *startFlags) start(cmd *cobra.Command, name string) error {
	b, err := f.bundle.load()
	if err != nil {
		return err
	}
	bound, err := f.binds.values(b.Program(), name)
	if err != nil {
		return err
	}
	inputs, err := f.inputs(b.Program())
	if err != nil {
		return err
	}
	host, err := f.open(cmd.Context(), b, gate.Config{})
	if err != nil {
		return gateError(err)
	}
	defer host.Close()
	started, err := host.Dispatcher(shellActor(f.dispatcher)).Start(cmd.Context(), name, bound, inputs...)
	if started != nil {
		if err := say(cmd.OutOrStdout(), "%s", started.Graph); err != nil {
			return err
		}
	}
	if gate.Reason(err) == gate.AcknowledgementMissing {
		return &exitError{exitWaiting, fmt.Errorf("the task has started; hold its inputs back: %w", err)}
	}
	return gateError(err)
}

// inputs refuses a label that the bundle does not know, since a misspelt one would
// start the task unrestricted.
func (f *startFlags) inputs(p *lang.Program) ([]gate.Input, error) {
	known := p.Labels()
	for _, label := range f.labels {
		if !slices.Contains(known, label) {
			return nil, fmt.Errorf("no event in the bundle has the label %q; the labels are %q", label, known)
		}
	}
	inputs := []gate.Input{gate.Labelled(f.labels...)}
	for _, graph := range f.sources {
		inputs = append(inputs, gate.Transferred(graph))
	}
	if f.unclassified {
		inputs = append(inputs, gate.Input{})
	}
	return inputs, nil
}
