package load

import (
	"bytes"
	"context"
	"encoding/gob"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"runtime/debug"
	"slices"
	"strconv"
	"sync"
	"time"

	"pipit/bench/load/driver"
	"pipit/bench/measure"
)

// The driver is a copy of this program, so that it has a core and a collector of its own.
const roleVariable = "BENCH_ROLE"

// Child plays the role that this process was started for, if any. Call it first in main.
func Child() {
	switch os.Getenv(roleVariable) {
	case "idler":
		playIdler()
	case "driver":
		if err := playDriver(); err != nil {
			fmt.Fprintln(os.Stderr, err)
			os.Exit(1)
		}
		os.Exit(0)
	}
}

func playDriver() error {
	var plan driver.Plan
	if err := gob.NewDecoder(os.Stdin).Decode(&plan); err != nil {
		return err
	}
	if plan.TLS == nil {
		debug.SetGCPercent(-1) // plain requests make no garbage
	}
	result, err := driver.Run(plan)
	if err != nil {
		return err
	}
	return gob.NewEncoder(os.Stdout).Encode(Round{
		Requests: len(result.Latencies),
		Took:     result.Took,
		P50:      measure.Median(result.Latencies),
		P99:      measure.Quantile(result.Latencies, 0.99),
		Delay:    measure.Quantile(append(result.Delays, 0), 0.99),
		Protocol: result.Protocol,
	})
}

// OnCore is a command that runs another on one core.
func OnCore(core int) []string { return []string{"taskset", "--cpu-list", strconv.Itoa(core)} }

// Punctual reports whether an open loop can be given real-time priority, which takes root.
// Without it, its own waits for a busy core count as the server's latency.
var Punctual = sync.OnceValue(func() bool { return exec.Command("chrt", "--fifo", "1", "true").Run() == nil })

// Favour keeps the machine's other programs from taking a server's core while it has work. It needs Punctual.
func Favour(pid int) error {
	return exec.Command("chrt", "--all-tasks", "--rr", "--pid", "1", strconv.Itoa(pid)).Run()
}

// Drive carries a plan out, on the client's core if pinned, and measures the CPU of the given server meanwhile.
func Drive(ctx context.Context, plan driver.Plan, pinned bool, server int) (Round, error) {
	var wrapper []string
	if pinned {
		wrapper = OnCore(ClientCore)
	}
	if pinned && plan.Rate > 0 && Punctual() {
		wrapper = append(wrapper, "chrt", "--fifo", "1")
	}
	return DriveUnder(ctx, wrapper, plan, server)
}

// DriveUnder is Drive with a command that runs the driver.
func DriveUnder(ctx context.Context, wrapper []string, plan driver.Plan, server int) (r Round, err error) {
	var input, complaint bytes.Buffer
	self, err := os.Executable()
	if err := errors.Join(err, gob.NewEncoder(&input).Encode(plan)); err != nil {
		return r, err
	}
	line := slices.Concat(wrapper, []string{self})
	cmd := exec.CommandContext(ctx, line[0], line[1:]...)
	cmd.Env = append(os.Environ(), roleVariable+"=driver", "GOMAXPROCS=1")
	cmd.Stdin, cmd.Stderr = &input, &complaint
	before := measure.CPU(server)
	output, err := cmd.Output()
	if err != nil {
		return r, fmt.Errorf("load on %s: %w: %s", plan.Address, err, complaint.Bytes())
	}
	err = gob.NewDecoder(bytes.NewReader(output)).Decode(&r)
	r.CPU = measure.CPU(server) - before
	return r, err
}

// Round is one run of a load.
type Round struct {
	Requests            int
	Took, CPU, P50, P99 time.Duration
	// Delay is the 99th percentile of the load's own lateness.
	Delay time.Duration
	// Protocol is the one that secure connections spoke.
	Protocol string
}

// Rate returns requests a second.
func (r Round) Rate() float64 { return float64(r.Requests) / r.Took.Seconds() }

// PerCPUSecond returns requests for each second of the server's CPU.
func (r Round) PerCPUSecond() float64 { return float64(r.Requests) / r.CPU.Seconds() }

// Micros returns the server's CPU for each request.
func (r Round) Micros() float64 { return 1e6 / r.PerCPUSecond() }

// Middle returns the median latency in milliseconds.
func (r Round) Middle() float64 { return r.P50.Seconds() * 1000 }

// Tail returns the 99th percentile in milliseconds.
func (r Round) Tail() float64 { return r.P99.Seconds() * 1000 }
