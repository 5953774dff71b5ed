package load

import (
	"context"
	"fmt"
	"os/exec"
	"regexp"
	"strconv"
	"strings"
	"time"

	"pipit/shared/localserver"
)

var pgbenchRate = regexp.MustCompile(`processed: (\d+)(?s:.*)tps = ([\d.]+)`)

// Pgbench runs a script as prepared statements from 64 clients.
func Pgbench(ctx context.Context, database, script string, length time.Duration) (r Round, err error) {
	program, err := localserver.PostgresProgram("pgbench", "")
	if err != nil {
		return r, err
	}
	cmd := exec.CommandContext(ctx, program, "--no-vacuum", "--protocol", "prepared", "--client", "64", "--jobs", "2",
		"--time", fmt.Sprintf("%.0f", length.Seconds()+1), "--file", "-", database) // connecting takes about a second
	cmd.Stdin = strings.NewReader(script)
	output, err := cmd.CombinedOutput()
	found := pgbenchRate.FindSubmatch(output)
	if err != nil {
		return r, fmt.Errorf("pgbench: %w: %s", err, output)
	}
	if found == nil {
		return r, fmt.Errorf("pgbench was still connecting when its time ran out: %s", output)
	}
	r.Requests, _ = strconv.Atoi(string(found[1]))
	rate, err := strconv.ParseFloat(string(found[2]), 64) // without the time to connect
	r.Took = time.Duration(float64(r.Requests) / rate * float64(time.Second))
	return r, err
}
