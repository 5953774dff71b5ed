package load

import (
	"bytes"
	"context"
	"encoding/gob"
	"fmt"
	"os"
	"os/exec"
	"runtime/debug"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/valyala/fasthttp"

	"pipit/bench/load/driver"
	"pipit/bench/measure"
	"pipit/shared/localserver"
)

// The driver and the bare server are copies of this program, so that each has a core, a collector and a CPU time of its own.
const roleVariable = "BENCH_ROLE"

// Child plays the role that this process was started for, if any. Call it first in main.
func Child() {
	role, play := os.Getenv(roleVariable), playDriver
	switch role {
	case "":
		return
	case "idler":
		playIdler()
	case "bare":
		play = playBare
	}
	var plan driver.Plan
	err := gob.NewDecoder(os.Stdin).Decode(&plan)
	if err == nil {
		err = play(plan)
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	os.Exit(0)
}

func playDriver(plan driver.Plan) error {
	debug.SetGCPercent(-1)
	result, err := driver.Run(plan)
	if err != nil {
		return err
	}
	return gob.NewEncoder(os.Stdout).Encode(Round{
		Requests: len(result.Latencies), Took: result.Took, P50: measure.Median(result.Latencies), P99: measure.Quantile(result.Latencies, 0.99),
		Delay: measure.Quantile(append(result.Delays, 0), 0.99),
	})
}

// playBare is fasthttp with a map and nothing else.
func playBare(plan driver.Plan) error {
	links := make(map[string]string, len(plan.Heads))
	for i, head := range plan.Heads {
		links[strings.TrimPrefix(head, "GET ")] = plan.Locations[i]
	}
	server := fasthttp.Server{NoDefaultServerHeader: true, NoDefaultContentType: true, LazyRequestTime: true, Handler: func(ctx *fasthttp.RequestCtx) {
		ctx.SetStatusCode(fasthttp.StatusFound)
		ctx.Response.Header.Set(fasthttp.HeaderLocation, links[string(ctx.RequestURI())])
	}}
	return server.ListenAndServe(plan.Address)
}

func child(ctx context.Context, role string, plan driver.Plan, wrapper ...string) (*exec.Cmd, error) {
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	var input bytes.Buffer
	line := slices.Concat(wrapper, []string{self})
	cmd := exec.CommandContext(ctx, line[0], line[1:]...)
	cmd.Env, cmd.Stdin = append(os.Environ(), roleVariable+"="+role, "GOMAXPROCS=1"), &input
	return cmd, gob.NewEncoder(&input).Encode(plan)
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
func Drive(ctx context.Context, plan driver.Plan, pinned bool, server int) (r Round, err error) {
	var wrapper []string
	if pinned {
		wrapper = OnCore(ClientCore)
	}
	if pinned && plan.Rate > 0 && Punctual() {
		wrapper = append(wrapper, "chrt", "--fifo", "1")
	}
	cmd, err := child(ctx, "driver", plan, wrapper...)
	if err != nil {
		return r, err
	}
	var complaint bytes.Buffer
	cmd.Stderr = &complaint
	before := measure.CPU(server)
	output, err := cmd.Output()
	if err != nil {
		return r, fmt.Errorf("load on %s: %w: %s", plan.Address, err, complaint.Bytes())
	}
	err = gob.NewDecoder(bytes.NewReader(output)).Decode(&r)
	r.CPU = measure.CPU(server) - before
	return r, err
}

// StartBare serves a plan's links from bare fasthttp, on the server's core.
func StartBare(ctx context.Context, plan driver.Plan) (process *localserver.Process, address string, err error) {
	if plan.Address, err = localserver.FreeAddress(); err != nil {
		return nil, "", err
	}
	cmd, err := child(context.WithoutCancel(ctx), "bare", plan, OnCore(ServerCore)...)
	if err != nil {
		return nil, "", err
	}
	if process, err = localserver.Start(cmd, "", syscall.SIGKILL); err != nil {
		return nil, "", err
	}
	return process, plan.Address, process.Await(ctx, func() bool { return localserver.Accepts(plan.Address) })
}

// Round is one run of a load.
type Round struct {
	Requests            int
	Took, CPU, P50, P99 time.Duration
	// Delay is the 99th percentile of the load's own lateness.
	Delay time.Duration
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
