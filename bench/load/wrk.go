// Package load makes traffic on loopback, and runs the nginx that the edge is measured beside.
package load

import (
	"cmp"
	"context"
	_ "embed" // the wrk script
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"pipit/bench/load/driver"
	"pipit/bench/measure"
)

// The server under test has one core, and its load the other.
const (
	ServerCore = 0
	ClientCore = 1
)

//go:embed redirects.lua
var script []byte

// Skewed returns a chooser of 0..n-1 that follows Zipf's law, as the popularity of links does.
func Skewed(random *rand.Rand, n int) func() int {
	zipf := rand.NewZipf(random, 1.05, 1, uint64(n-1))
	return func() int { return int(zipf.Uint64()) }
}

// Wrk sends a plan's requests in turn.
type Wrk struct{ script, requests string }

// NewWrk writes the requests into dir.
func NewWrk(dir string, plan driver.Plan) (Wrk, error) {
	var requests strings.Builder
	for i, head := range plan.Heads {
		requests.WriteString(head + plan.Tails[i%len(plan.Tails)])
	}
	w := Wrk{filepath.Join(dir, "redirects.lua"), filepath.Join(dir, "requests")}
	return w, cmp.Or(os.WriteFile(w.script, script, 0o600), os.WriteFile(w.requests, []byte(requests.String()), 0o600))
}

// Run loads the server with 32 connections. Any answer but a 302 is an error.
func (w Wrk) Run(ctx context.Context, address string, pid int, length time.Duration) (r Round, err error) {
	before, url := measure.CPU(pid), "http://"+address
	output, err := exec.CommandContext(ctx, "taskset", "--cpu-list", strconv.Itoa(ClientCore),
		"wrk", "--threads", "1", "--connections", "32", "--duration", fmt.Sprintf("%.0fs", length.Seconds()), "--script", w.script, url, "--", w.requests).CombinedOutput()
	if err != nil {
		return r, fmt.Errorf("wrk: %w: %s", err, output)
	}
	var wrong, took, p50, p99 int
	_, result, _ := strings.Cut(string(output), "result ")
	if _, err := fmt.Sscan(result, &r.Requests, &took, &p50, &p99, &wrong); err != nil || wrong > 0 {
		return r, fmt.Errorf("%d requests to %s failed or got no 302:\n%s", wrong, url, output)
	}
	micros := func(n int) time.Duration { return time.Duration(n) * time.Microsecond }
	return Round{Requests: r.Requests, Took: micros(took), CPU: measure.CPU(pid) - before, P50: micros(p50), P99: micros(p99)}, nil
}
