// Package localserver runs private Postgres and Redis servers, and other child
// processes, for `pipit up`, the tests and the benchmarks. They listen on
// loopback alone and never touch the system's own servers.
package localserver

import (
	"context"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"time"

	"pipit/shared/pace"
)

// Process is a running child. It is in its own process group, so that Ctrl-C
// reaches only its parent, which stops the children in order.
type Process struct {
	cmd     *exec.Cmd
	logPath string
	stop    syscall.Signal
	exited  chan struct{}
}

// Start runs cmd, which the stop signal ends gracefully. If logPath is not
// empty, the output is appended to that file.
func Start(cmd *exec.Cmd, logPath string, stop syscall.Signal) (*Process, error) {
	if logPath != "" {
		log, err := os.OpenFile(logPath, os.O_CREATE|os.O_WRONLY|os.O_APPEND, 0o600)
		if err != nil {
			return nil, err
		}
		defer func() { _ = log.Close() }()
		cmd.Stdout, cmd.Stderr = log, log
	}
	if cmd.SysProcAttr == nil {
		cmd.SysProcAttr = &syscall.SysProcAttr{}
	}
	cmd.SysProcAttr.Setpgid = true
	stopWithParent(cmd.SysProcAttr, stop)
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	p := &Process{cmd: cmd, logPath: logPath, stop: stop, exited: make(chan struct{})}
	go func() {
		_ = cmd.Wait() // the outcome is in cmd.ProcessState
		close(p.exited)
	}()
	return p, nil
}

// PID returns the process's ID.
func (p *Process) PID() int { return p.cmd.Process.Pid }

// Exited is closed when the process has ended.
func (p *Process) Exited() <-chan struct{} { return p.exited }

// Failure describes how the process ended, with the end of its log. Call it after Exited.
func (p *Process) Failure() error {
	err := fmt.Errorf("%s stopped (%s)", filepath.Base(p.cmd.Path), p.cmd.ProcessState)
	if log, readErr := os.ReadFile(p.logPath); readErr == nil {
		return fmt.Errorf("%w; %s ends with:\n%s", err, p.logPath, log[max(0, len(log)-2000):])
	}
	return err
}

// Signal sends a signal, unless the process has ended.
func (p *Process) Signal(signal syscall.Signal) { _ = p.cmd.Process.Signal(signal) }

// End sends a signal and waits for the process to end. After 30 seconds it kills it.
func (p *Process) End(signal syscall.Signal) {
	p.Signal(signal)
	p.Signal(syscall.SIGCONT)
	select {
	case <-p.exited:
	case <-time.After(30 * time.Second):
		p.Signal(syscall.SIGKILL)
		<-p.exited
	}
}

// Stop ends the process gracefully.
func (p *Process) Stop() { p.End(p.stop) }

// Await polls until ready is true. If the process or ctx ends first, it stops the process and fails.
func (p *Process) Await(ctx context.Context, ready func() bool) error {
	for !ready() {
		select {
		case <-p.exited:
			return p.Failure()
		default:
		}
		if !pace.Wait(ctx, 10*time.Millisecond) {
			p.Stop()
			return fmt.Errorf("waiting for %s: %w", filepath.Base(p.cmd.Path), context.Cause(ctx))
		}
	}
	return nil
}

// Accepts reports whether something listens at the address.
func Accepts(address string) bool {
	conn, err := net.DialTimeout("tcp", address, time.Second)
	if err == nil {
		_ = conn.Close()
	}
	return err == nil
}
