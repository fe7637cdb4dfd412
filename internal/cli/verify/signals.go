package verify

import (
	"context"
	"os"
	"os/signal"
	"syscall"
)

// outlastTerminal keeps the process alive for the clean-up when its terminal closes, or when the reader of its output
// ends, as tee does on Ctrl-C. The context ends with the terminal.
func outlastTerminal(ctx context.Context) (_ context.Context, stop func()) {
	// A write to a closed pipe then fails, instead of ending the process.
	brokenPipes := make(chan os.Signal, 1)
	signal.Notify(brokenPipes, syscall.SIGPIPE)
	stopHangUps := func() {}
	if !signal.Ignored(syscall.SIGHUP) { // Under nohup the run goes on.
		ctx, stopHangUps = signal.NotifyContext(ctx, syscall.SIGHUP)
	}
	return ctx, func() {
		stopHangUps()
		signal.Stop(brokenPipes)
	}
}
