package cli

import (
	"context"
	"log/slog"
	"os"
	"os/signal"
	"syscall"

	"golang.org/x/term"
)

// untilStopped returns a context that ends on SIGINT or SIGTERM. A second one kills the program.
//
// On a terminal, SIGHUP says that it was closed, and ends the context too. Elsewhere it comes from a tool that
// expects a reload, such as logrotate, and the program goes on.
func untilStopped() context.Context {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop)
	if signal.Ignored(syscall.SIGHUP) { // by nohup
		return ctx
	}
	onTerminal := term.IsTerminal(int(os.Stdin.Fd())) || term.IsTerminal(int(os.Stderr.Fd()))
	// Never let go of, since a closing terminal sends it more than once.
	hangUps := make(chan os.Signal, 1)
	signal.Notify(hangUps, syscall.SIGHUP)
	go func() {
		for range hangUps {
			if onTerminal {
				stop()
			} else {
				slog.Info("ignoring SIGHUP; certificates reload by themselves, and flags need a restart")
			}
		}
	}()
	return ctx
}
