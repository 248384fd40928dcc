package main

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/ctrlc-policy/ctrlc/cmd/ctrlc/internal/listen"
	"github.com/ctrlc-policy/ctrlc/runtime/console"
	"github.com/ctrlc-policy/ctrlc/runtime/gate"
)

func newConsole() *cobra.Command {
	var f operatorFlags
	var notices webhookFlags
	var port uint16
	cmd := &cobra.Command{
		Use:   "console",
		Short: "Answer requests and look after the gate in a browser",
		Long: `Console serves pages for your own store on loopback, and prints a link that signs one
browser in. It prints that only to a terminal. For a team, see "serve --console-url".`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if !isTerminal(cmd.OutOrStdout()) {
				return unusable(errors.New("the console's link lets its holder approve calls, so it is printed only to a terminal; a person must run this there"))
			}
			if err := notices.load(); err != nil {
				return unusable(err)
			}
			return f.use(cmd, func(ctx context.Context, host *gate.Host) error {
				listener, err := listen.Options{Address: fmt.Sprint("127.0.0.1:", port)}.Open(listen.Anonymous)
				if err != nil {
					return unusable(err)
				}
				defer listener.Close()
				pages, link, err := console.NewPersonal(host, listener.URL(), f.actor(), func(err error) {
					warn(cmd.ErrOrStderr(), "%s", err)
				})
				if err != nil {
					return err
				}
				ctx, stop := signal.NotifyContext(ctx, os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
				defer stop()
				defer pages.Announce(ctx)()
				stopNotices, err := notices.start(ctx, host, pages.Origin(), cmd.ErrOrStderr())
				if err != nil {
					return err
				}
				defer stopNotices()
				fmt.Fprintf(cmd.OutOrStdout(), "Open this link. It works once, so give it to no agent. Ctrl-C stops the console.\n\n  %s\n\n", link)
				return unusable(listener.Serve(ctx, pages.Beside(http.NotFoundHandler())))
			})
		},
	}
	f.addTo(cmd)
	notices.addTo(cmd)
	cmd.Flags().Uint16Var(&port, "port", 0, "listen on this `PORT` of 127.0.0.1 (default: any free one)")
	return cmd
}
