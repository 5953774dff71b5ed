package suite

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"syscall"

	"pipit/bench/stack"
	"pipit/shared/localserver"
)

var keyLine = regexp.MustCompile(`Admin key +(\S+)`)

// k6 runs each script in the folder k6 against a private `pipit up`. Their thresholds decide the outcome.
func (b *Suite) k6(ctx context.Context) error {
	const folder = "k6"
	api, apiErr := localserver.FreeAddress()
	edge, edgeErr := localserver.FreeAddress()
	if err := cmp.Or(apiErr, edgeErr); err != nil {
		return err
	}
	cmd, log := exec.Command(filepath.Join(b.Bin, "pipit"), "up", "--data-dir", filepath.Join(b.Dir, "up"), "--listen", api, "--edge-listen", edge), filepath.Join(b.Dir, "up.log")
	cmd.Env = stack.Environment()
	up, err := localserver.Start(cmd, log, syscall.SIGINT)
	if err != nil {
		return err
	}
	defer up.Stop()
	var key [][]byte
	if err := up.Await(ctx, func() bool {
		said, _ := os.ReadFile(log)
		key = keyLine.FindSubmatch(said)
		return key != nil
	}); err != nil {
		return err
	}
	scripts, err := filepath.Glob(filepath.Join(folder, cmp.Or(os.Getenv("SCENARIO"), "*")+".js"))
	if len(scripts) == 0 {
		return cmp.Or(err, fmt.Errorf("%s has no such script", folder))
	}
	for _, script := range scripts {
		b.Section(script)
		k6 := exec.CommandContext(ctx, "k6", "run", "--quiet", "--no-usage-report", "--address", "127.0.0.1:0", script)
		k6.Env = append(stack.Environment(), "PIPIT_URL=http://"+api, "PIPIT_API_KEY="+string(key[1]), "EDGE_URL=http://"+edge)
		// On few cores, a collection of k6's own garbage holds its visitors up for longer than the thresholds allow.
		k6.Env = append(k6.Env, "GOGC="+cmp.Or(os.Getenv("GOGC"), "off"), "GOMEMLIMIT="+cmp.Or(os.Getenv("GOMEMLIMIT"), "3GiB"))
		k6.Stdout, k6.Stderr = b.Out, os.Stderr
		warn := b.Noise()
		if failure := k6.Run(); failure != nil {
			err = errors.Join(err, fmt.Errorf("%s: %w", script, failure))
		}
		warn()
	}
	return err
}
