package rig

import (
	"bytes"
	"os"
	"path/filepath"
	"strconv"
	"syscall"

	"pipit/bench/stack"
)

// Freeze stops a part where it stands, with its children.
func Freeze(part *stack.Part) { signalFamily(part, syscall.SIGSTOP) }

// Thaw lets a frozen part go on.
func Thaw(part *stack.Part) {
	signalFamily(part, syscall.SIGCONT)
	part.Signal(syscall.SIGCONT)
}

// Kill is kill -9 of a part and its children, if it runs.
func Kill(part *stack.Part) {
	if part.Process != nil {
		signalFamily(part, syscall.SIGKILL)
		part.Kill()
	}
}

// signalFamily stops the parent, so that it neither makes nor reaps a child, and
// signals its children. Postgres's are in process groups of their own.
func signalFamily(part *stack.Part, signal syscall.Signal) {
	select {
	case <-part.Exited(): // its ID may be another's by now
		return
	default:
	}
	part.Signal(syscall.SIGSTOP)
	paths, _ := filepath.Glob("/proc/[0-9]*/stat")
	for _, path := range paths {
		// After the name, in brackets, come the state and the parent's ID.
		stat, _ := os.ReadFile(path)
		if fields := bytes.Fields(stat[bytes.LastIndexByte(stat, ')')+1:]); len(fields) > 1 && string(fields[1]) == strconv.Itoa(part.PID()) {
			if child, err := strconv.Atoi(filepath.Base(filepath.Dir(path))); err == nil {
				_ = syscall.Kill(child, signal) // it may have ended
			}
		}
	}
}
