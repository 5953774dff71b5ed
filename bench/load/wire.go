package load

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"syscall"
	"time"

	"pipit/bench/load/driver"
	"pipit/shared/localserver"
)

// Wire is a link that delays each packet, from a tap on this machine to one in a network namespace of its own.
// The taps and the namespace last only as long as its processes, so nothing is left if the benchmark is killed.
type Wire struct {
	// Host is this machine's address on the link.
	Host string
	// Beyond is a command that runs another at the far end.
	Beyond []string

	processes []*localserver.Process
}

// CanLayWire returns why this process may not make taps and namespaces, or nil.
func CanLayWire(ctx context.Context) error {
	tun, err := os.OpenFile("/dev/net/tun", os.O_RDWR, 0)
	if err != nil {
		return err
	}
	return errors.Join(tun.Close(), run(ctx, nil, "unshare", "--net", "true"))
}

// Lay makes the link. Remove it afterwards, even if that fails.
func (w *Wire) Lay(ctx context.Context, roundTrip time.Duration) error {
	tap := fmt.Sprint("pipit", os.Getpid())
	// Each run takes a subnet of its own.
	subnet := driver.WireRange.Addr().As4()
	subnet[2] = byte(os.Getpid())
	hostAt := func(n int) string { return fmt.Sprintf("%d.%d.%d.%d", subnet[0], subnet[1], subnet[2], n) }

	near := exec.Command("vde_plug", "tap://"+tap)
	filter := exec.Command("wirefilter", "-d", fmt.Sprint(roundTrip.Milliseconds()/2))
	far := exec.Command("unshare", "--net", "vde_plug", "tap://"+tap)
	if err := w.join(near, filter, far); err != nil {
		return err
	}
	w.Host = hostAt(1)
	w.Beyond = []string{"nsenter", "--net", "--target", strconv.Itoa(far.Process.Pid)}

	ctx, cancel := context.WithTimeout(ctx, 10*time.Second)
	defer cancel()
	if err := raise(ctx, w.processes[0], nil, tap, hostAt(1)); err != nil {
		return err
	}
	return raise(ctx, w.processes[2], w.Beyond, tap, hostAt(2))
}

// join starts the three with pipes between them. wirefilter has one side on its
// standard input and output, and the other on the descriptors that two variables name.
func (w *Wire) join(near, filter, far *exec.Cmd) (err error) {
	var from, to [4]*os.File
	for i := range from {
		from[i], to[i], err = os.Pipe()
		if err != nil {
			return err
		}
		defer from[i].Close()
		defer to[i].Close()
	}
	near.Stdout, filter.Stdin = to[0], from[0]
	filter.Stdout, near.Stdin = to[1], from[1]
	far.Stdout, far.Stdin = to[2], from[3]
	filter.ExtraFiles = []*os.File{from[2], to[3]}
	filter.Env = append(os.Environ(), "ALTERNATE_STDIN=3", "ALTERNATE_STDOUT=4")
	for _, cmd := range []*exec.Cmd{near, filter, far} {
		process, err := localserver.Start(cmd, "", syscall.SIGKILL)
		if err != nil {
			return err
		}
		w.processes = append(w.processes, process)
	}
	return nil
}

// raise waits for a plug to make its tap, and gives that an address.
func raise(ctx context.Context, plug *localserver.Process, wrapper []string, tap, address string) error {
	if err := plug.Await(ctx, func() bool { return hasTap(plug.PID()) }); err != nil {
		return err
	}
	if err := run(ctx, wrapper, "ip", "address", "add", address+"/30", "dev", tap); err != nil {
		return err
	}
	return run(ctx, wrapper, "ip", "link", "set", tap, "up")
}

// hasTap looks at the process's own files, since its namespace is still this machine's just after it starts.
func hasTap(pid int) bool {
	files, _ := filepath.Glob(fmt.Sprintf("/proc/%d/fdinfo/*", pid))
	return slices.ContainsFunc(files, func(file string) bool {
		info, _ := os.ReadFile(file)
		return bytes.Contains(info, []byte("iff:\tpipit"))
	})
}

// Remove ends the link.
func (w *Wire) Remove() {
	for _, process := range w.processes {
		process.Stop()
	}
}

func run(ctx context.Context, wrapper []string, command ...string) error {
	line := slices.Concat(wrapper, command)
	if output, err := exec.CommandContext(ctx, line[0], line[1:]...).CombinedOutput(); err != nil {
		return fmt.Errorf("%s: %w: %s", command[0], err, bytes.TrimSpace(output))
	}
	return nil
}
