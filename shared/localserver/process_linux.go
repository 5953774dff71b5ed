package localserver

import (
	"os"
	"os/exec"
	"syscall"
)

// stopWithParent keeps a killed parent from leaving servers behind.
func stopWithParent(attr *syscall.SysProcAttr, stop syscall.Signal) { attr.Pdeathsig = stop }

// reach returns a path by which cmd gets to dir as another user. It goes through
// an inherited descriptor, because a folder above dir may be closed to that user.
func reach(cmd *exec.Cmd, dir *os.File) string {
	cmd.ExtraFiles = []*os.File{dir}
	return "/proc/self/fd/3"
}
