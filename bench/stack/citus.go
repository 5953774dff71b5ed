package stack

import (
	"context"
	"fmt"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"

	"pipit/bench/faults/relay"
	"pipit/control/citustest"
	"pipit/shared/localserver"
)

// The cluster at PIPIT_TEST_CITUS_URL is not ours to stop. So it is reached through a
// gate, a copy of this program that only relays, which can be killed and frozen in its place.
const gateVariable = "STACK_GATE"

func init() {
	if from, to, ok := strings.Cut(os.Getenv(gateVariable), " "); ok {
		if _, err := relay.StartAt(context.Background(), from, to); err != nil {
			fmt.Fprintln(os.Stderr, err)
			os.Exit(1)
		}
		select {}
	}
}

// UseCitus makes a database on the test cluster, distributes it, and takes it for the stack's Postgres.
func (s *Stack) UseCitus(ctx context.Context) (err error) {
	var direct string
	if direct, s.DropDatabase, err = citustest.NewDatabase(ctx); err != nil {
		return err
	}
	if output, err := s.Command(ctx, "distribute", "--database-url", direct, "--shards", strconv.Itoa(citustest.Shards)).CombinedOutput(); err != nil {
		return fmt.Errorf("pipit distribute: %w\n%s", err, output)
	}
	database, _ := url.Parse(direct) // which citustest has written
	coordinator := database.Host
	if database.Host, err = localserver.FreeAddress(); err != nil {
		return err
	}
	s.DatabaseURL = database.String()
	s.Postgres = NewPart(func(ctx context.Context) (*localserver.Process, error) {
		gate := exec.Command(os.Args[0])
		gate.Env = []string{gateVariable + "=" + database.Host + " " + coordinator}
		process, err := localserver.Start(gate, filepath.Join(s.Dir, "gate.log"), syscall.SIGKILL)
		if err != nil {
			return nil, err
		}
		return process, process.Await(ctx, func() bool { return localserver.Accepts(database.Host) })
	})
	return nil
}
