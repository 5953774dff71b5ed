// Package load makes traffic on this machine, and runs the peers that the edge is measured beside.
package load

import (
	"cmp"
	"context"
	_ "embed" // the wrk script
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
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

// Wrk sends a plan's requests in turn, with as many connections, and only once if the plan says so.
type Wrk struct {
	script, requests string
	plan             driver.Plan
}

// NewWrk writes the requests into a new folder inside dir.
func NewWrk(dir string, plan driver.Plan) (Wrk, error) {
	dir, err := os.MkdirTemp(dir, "wrk-")
	if err != nil {
		return Wrk{}, err
	}
	w := Wrk{filepath.Join(dir, "redirects.lua"), filepath.Join(dir, "requests"), plan}
	heads := strings.Join(plan.Heads, "\n")
	return w, cmp.Or(os.WriteFile(w.script, script, 0o600), os.WriteFile(w.requests, []byte(heads), 0o600))
}

// Run loads the server for a whole number of seconds. Any answer but a 302 is an error.
func (w Wrk) Run(ctx context.Context, address string, pid int, length time.Duration) (r Round, err error) {
	url := "http://" + address
	line := slices.Concat(OnCore(ClientCore), []string{
		"wrk", "--threads", "1", "--connections", strconv.Itoa(w.plan.Connections),
		"--duration", fmt.Sprintf("%.0fs", math.Ceil(length.Seconds())), "--script", w.script, url,
		"--", w.requests, strconv.FormatBool(w.plan.Once),
	}, w.plan.Tails)
	before := measure.CPU(pid)
	output, err := exec.CommandContext(ctx, line[0], line[1:]...).CombinedOutput()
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
