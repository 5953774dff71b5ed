package measure

import (
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sys/unix"
)

// stat returns the fields of a process's status that follow its name, or nil. It needs Linux.
func stat(pid int) []string {
	text, _ := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
	return strings.Fields(string(text[strings.LastIndexByte(string(text), ')')+1:]))
}

// family returns a process and all that descend from it.
func family(pid int) []int {
	entries, _ := os.ReadDir("/proc")
	children := map[string][]int{}
	for _, entry := range entries {
		if id, err := strconv.Atoi(entry.Name()); err == nil {
			if fields := stat(id); len(fields) > 1 {
				children[fields[1]] = append(children[fields[1]], id)
			}
		}
	}
	all := []int{pid}
	for i := 0; i < len(all); i++ {
		all = append(all, children[strconv.Itoa(all[i])]...)
	}
	return all
}

// CPU returns the time that a process and its children have run, in user space and in the kernel. For 0 it is 0.
func CPU(pid int) (total time.Duration) {
	if pid == 0 {
		return 0
	}
	for _, member := range family(pid) {
		// This is the clock that clock_getcpuclockid names. Unlike the status, it is finer than 10 ms.
		var own unix.Timespec
		if unix.ClockGettime(int32(^member<<3|2), &own) == nil {
			total += time.Duration(own.Nano())
		}
		if fields := stat(member); len(fields) > 14 {
			for _, field := range fields[13:15] { // of children that have ended
				ticks, _ := strconv.Atoi(field)
				total += time.Duration(ticks) * 10 * time.Millisecond
			}
		}
	}
	return total
}

// PeakMiB returns the most memory that a running process has had resident, or 0 if it has ended.
func PeakMiB(pid int) float64 { return statusMiB(pid, "VmHWM:") }

// ResidentMiB returns the memory that a running process has resident now.
func ResidentMiB(pid int) float64 { return statusMiB(pid, "VmRSS:") }

func statusMiB(pid int, name string) float64 {
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	_, line, _ := strings.Cut(string(status), name)
	var kib float64
	_, _ = fmt.Sscan(line, &kib)
	return kib / 1024
}

// Pin keeps all threads of a process on one core.
func Pin(pid, core int) error { return allow(pid, strconv.Itoa(core)) }

// PinFamily keeps this program and all that it has started on one core, until release is called.
func PinFamily(core int) (release func(), err error) {
	allowAll := func(cores string) {
		for _, member := range family(os.Getpid()) {
			_ = allow(member, cores) // it may have ended
		}
	}
	allowAll(strconv.Itoa(core))
	return func() { allowAll(fmt.Sprint("0-", runtime.NumCPU()-1)) }, Pin(os.Getpid(), core)
}

func allow(pid int, cores string) error {
	if output, err := exec.Command("taskset", "--all-tasks", "--pid", "--cpu-list", cores, strconv.Itoa(pid)).CombinedOutput(); err != nil {
		return fmt.Errorf("taskset: %w: %s", err, output)
	}
	return nil
}

// Timed returns how long each of n calls took.
func Timed(n int, call func() error) ([]time.Duration, error) {
	took := make([]time.Duration, n)
	for i := range took {
		began := time.Now()
		if err := call(); err != nil {
			return nil, err
		}
		took[i] = time.Since(began)
	}
	return took, nil
}

// Stolen returns a function that gives the share of the cores' time that a virtual machine's host has withheld since the call.
func Stolen() func() float64 {
	read := func() (stolen, all float64) {
		text, _ := os.ReadFile("/proc/stat")
		line, _, _ := strings.Cut(string(text), "\n")
		for i, field := range strings.Fields(line) {
			if ticks, err := strconv.ParseFloat(field, 64); err == nil && i <= 8 {
				stolen, all = ticks, all+ticks // the eighth is the last to count
			}
		}
		return stolen, all
	}
	stolenBefore, allBefore := read()
	return func() float64 {
		stolen, all := read()
		return (stolen - stolenBefore) / max(1, all-allBefore)
	}
}
