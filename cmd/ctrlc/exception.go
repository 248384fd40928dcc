package main

import (
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/ctrlc-policy/ctrlc/cmd/ctrlc/internal/input"
	"github.com/ctrlc-policy/ctrlc/cmd/ctrlc/internal/keyfile"
	"github.com/ctrlc-policy/ctrlc/runtime/gate"
)

func newException() *cobra.Command {
	var policy bundleFlags
	var who principalFlag
	var keyPath, resource, environment string
	var invariants []string
	ttl := period(15 * time.Minute)
	cmd := &cobra.Command{
		Use:   "issue --bundle FILE --signing-key FILE --as AGENT[/USER] --invariant NAME REQUEST.json",
		Short: "Sign an exception for one subject and one operation",
		Long: `Issue prints an exception that lets one subject run one request once, although it
violates the waivable invariants named. It needs no store. Sign with a policy
authority's key from ctrlc keygen, which cannot be the gate's key.`,
		Example: "  ctrlc exception issue --bundle policy.bundle --signing-key authority --as support-7 --invariant refund-cap refund.json > exception.json",
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			b, err := policy.load()
			if err != nil {
				return err
			}
			for _, name := range invariants {
				if i := b.Program().Invariant(name); i == nil || !i.Waivable {
					return refused(fmt.Errorf("the bundle has no waivable invariant %q", name))
				}
			}
			request, _, err := input.Call(args[0])
			if err != nil {
				return inputError(err)
			}
			op, err := gate.NewOperation(b, request, resource, environment)
			if err != nil {
				return gateError(err)
			}
			key, err := keyfile.ReadPrivate(keyPath)
			if err != nil {
				return unusable(err)
			}
			e, err := gate.IssueException(key, who.Principal, op, invariants, time.Now().Add(time.Duration(ttl)))
			if err != nil {
				return refused(err)
			}
			return printObject(cmd.OutOrStdout(), &e)
		},
	}
	policy.addTo(cmd, "the policy's bundle `FILE`")
	who.addTo(cmd, "who may use it")
	addEnvironment(cmd, &environment)
	addSingle(cmd, &keyPath, "signing-key", "the `FILE` with the policy authority's private key")
	addSingle(cmd, &resource, "resource", "the `RESOURCE` of an action that has no template for one")
	cmd.Flags().StringArrayVar(&invariants, "invariant", nil, "the `NAME` of an invariant to waive; repeat for more")
	cmd.Flags().Var(&ttl, "ttl", "how long it can be used")
	require(cmd, "bundle", "signing-key", "invariant")
	return parentOf("exception", "Waive an invariant for one call", cmd)
}
