package doctor

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"

	"github.com/dustin/go-humanize"

	"pipit/control/internal/cli/home"
	"pipit/shared/localserver"
)

const lowDisk = 2 << 30

// machine checks what `pipit up` needs.
func (e *checker) machine(_ context.Context, r *report) {
	dir := cmp.Or(e.DataDir, home.Default())
	self, _ := os.Executable()
	if !installed(filepath.Join(filepath.Dir(self), "pipit-edge"), "pipit-edge") {
		r.add(Fail, "Install both programs together, with `make install` or the package.",
			"pipit-edge is neither beside this program nor on PATH")
	}
	if !installed("redis-server", "valkey-server") {
		r.add(Fail, "Install Redis 6 or later.", "`pipit up` needs redis-server on PATH")
	}
	switch data, used, _ := localserver.PostgresVersions(filepath.Join(dir, "postgres")); {
	case data != 0 && data != used:
		r.add(Fail, fmt.Sprintf("Install Postgres %d again.", data), "the data is of Postgres %d, which is gone", data)
	case used == 0:
		r.add(Fail, "Install Postgres 14 or later.", "`pipit up` finds no Postgres server")
	}
	switch _, err := home.Read(dir); {
	case errors.Is(err, os.ErrNotExist):
		r.add(Warn, "Run `pipit up`, or give its --data-dir; for a server elsewhere, set PIPIT_URL.",
			"%s holds no installation", dir)
		return
	case err != nil:
		r.add(Fail, "Run this as the user of `pipit up`; restore a damaged file from a backup.", "%v", err)
		return
	}
	secrets := filepath.Join(dir, "pipit.json")
	if info, err := os.Stat(secrets); err == nil && info.Mode().Perm()&0o077 != 0 {
		r.add(Warn, "chmod 600 "+secrets, "other users may read the secrets")
	}
	var disk syscall.Statfs_t
	if err := syscall.Statfs(dir, &disk); err != nil {
		r.add(Warn, "Check the disk.", "%v", err)
	} else if free := disk.Bavail * uint64(disk.Bsize); free < lowDisk {
		r.add(Warn, "Free some space: Postgres stops on a full disk.", "%s has %s free", dir, humanize.IBytes(free))
	}
	r.otherwise("the programs are installed, and the data is in %s", dir)
}

func installed(names ...string) bool {
	for _, name := range names {
		if _, err := exec.LookPath(name); err == nil {
			return true
		}
	}
	return false
}
