//go:build !linux

package localserver

import (
	"os"
	"os/exec"
	"syscall"
)

func stopWithParent(*syscall.SysProcAttr, syscall.Signal) {}

func reach(_ *exec.Cmd, dir *os.File) string { return dir.Name() }
