package load

import (
	"context"
	"io"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"syscall"
	"time"
)

// StayAwake keeps every core from halting until stop is called, with loops that run only when nothing else would.
// A virtual machine's host can take many milliseconds to give a halted core back, and that would be the tail of every latency.
// Where chrt or taskset is missing, it does nothing.
func StayAwake(ctx context.Context) (stop func()) {
	self, err := os.Executable()
	if err != nil {
		return func() {}
	}
	ctx, cancel := context.WithCancel(ctx)
	var loops []*exec.Cmd
	for core := range runtime.NumCPU() {
		args := slices.Concat(OnCore(core), []string{"chrt", "--idle", "0", self})
		loop := exec.CommandContext(ctx, args[0], args[1:]...)
		loop.Env, loop.SysProcAttr = append(os.Environ(), roleVariable+"=idler"), &syscall.SysProcAttr{Setsid: true}
		if _, err := loop.StdinPipe(); err == nil && loop.Start() == nil {
			loops = append(loops, loop)
		}
	}
	return func() {
		cancel()
		for _, loop := range loops {
			_ = loop.Wait() // which reports the kill
		}
	}
}

// playIdler spins until its parent is gone.
func playIdler() {
	// Linux can share time between sessions first. It lets an ordinary user set one session's share every 100 ms.
	for try := 0; try < 50 && os.WriteFile("/proc/self/autogroup", []byte("19"), 0) != nil; try++ {
		time.Sleep(110 * time.Millisecond)
	}
	go func() {
		for { //nolint:staticcheck,revive // spinning is its job
		}
	}()
	_, _ = io.Copy(io.Discard, os.Stdin)
	os.Exit(0)
}
