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

	"pipit/bench/measure"
)

// The server under test has one core, and wrk the other.
const (
	ServerCore = 0
	clientCore = 1
)

//go:embed redirects.lua
var script []byte

// Skewed returns a chooser of 0..n-1 that follows Zipf's law, as the popularity of links does.
func Skewed(random *rand.Rand, n int) func() int {
	zipf := rand.NewZipf(random, 1.05, 1, uint64(n-1))
	return func() int { return int(zipf.Uint64()) }
}

// Wrk sends a fixed, skewed sequence of requests.
type Wrk struct{ script, paths string }

// NewWrk writes the sequence over the given codes into dir.
func NewWrk(dir, name string, codes []string) (Wrk, error) {
	var paths strings.Builder
	choose := Skewed(rand.New(rand.NewPCG(1, 1)), len(codes))
	for range 2 * len(codes) {
		paths.WriteString("/" + codes[choose()] + "\n")
	}
	w := Wrk{filepath.Join(dir, "redirects.lua"), filepath.Join(dir, name+".paths")}
	return w, cmp.Or(os.WriteFile(w.script, script, 0o600), os.WriteFile(w.paths, []byte(paths.String()), 0o600))
}

// Round is one run of wrk.
type Round struct {
	Requests            int
	Took, CPU, P50, P99 time.Duration
}

// Rate returns redirects a second.
func (r Round) Rate() float64 { return float64(r.Requests) / r.Took.Seconds() }

// PerCPUSecond returns redirects for each second of the server's CPU.
func (r Round) PerCPUSecond() float64 { return float64(r.Requests) / r.CPU.Seconds() }

// Run loads the server with 32 connections. Any answer but a 302 is an error.
func (w Wrk) Run(ctx context.Context, url string, pid int, length time.Duration) (r Round, err error) {
	before, err := measure.CPU(pid)
	if err != nil {
		return r, err
	}
	output, err := exec.CommandContext(ctx, "taskset", "--cpu-list", strconv.Itoa(clientCore),
		"wrk", "--threads", "1", "--connections", "32", "--duration", fmt.Sprintf("%.0fs", length.Seconds()), "--script", w.script, url, "--", w.paths).CombinedOutput()
	if err != nil {
		return r, fmt.Errorf("wrk: %w: %s", err, output)
	}
	var wrong int
	_, result, _ := strings.Cut(string(output), "result ")
	if _, err := fmt.Sscan(result, &r.Requests, &r.Took, &r.P50, &r.P99, &wrong); err != nil || wrong > 0 {
		return r, fmt.Errorf("%d requests to %s failed or got no 302:\n%s", wrong, url, output)
	}
	after, err := measure.CPU(pid)
	return Round{r.Requests, r.Took * time.Microsecond, after - before, r.P50 * time.Microsecond, r.P99 * time.Microsecond}, err
}
