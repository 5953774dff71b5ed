package rig

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/jackc/pgx/v5"

	"pipit/control/citustest"
	"pipit/shared/localserver"
)

func (r *Rig) describePostgres(name string) (localserver.Postgres, error) {
	address, err := localserver.FreeAddress()
	// No fault takes the kernel's page cache, so flushing would only cost time. Memory
	// that is mapped, unlike POSIX's shared kind, leaves nothing behind after a kill.
	settings := []string{"fsync=off", "shared_buffers=32MB", "dynamic_shared_memory_type=mmap"}
	return localserver.Postgres{Dir: r.path(name), Address: address, Password: r.password, Throwaway: true, Settings: settings}, err
}

func (r *Rig) startPostgres(ctx context.Context) (err error) {
	standby := r.Shape.Standby || r.Shape.Replica || r.Shape.Regions
	if citustest.Coordinator() != "" && !standby && !r.Shape.PgBouncer && !r.Shape.Backup {
		return r.startOnCitus(ctx)
	}
	if r.primary, err = r.describePostgres("postgres"); err != nil {
		return err
	}
	if r.Postgres, err = r.run(ctx, r.primary.Start); err != nil {
		return err
	}
	if r.Shape.PgBouncer {
		return r.startPgBouncer(ctx)
	}
	if !standby {
		return nil
	}
	if r.standby, err = r.describePostgres("standby"); err != nil {
		return err
	}
	source := r.primary
	if source.Address, err = r.connect("standby", "postgres", source.Address); err != nil {
		return err
	}
	if err := r.copyCluster(ctx, source, filepath.Join(r.standby.Dir, "data"), "--write-recovery-conf"); err != nil {
		return err
	}
	r.Standby, err = r.run(ctx, r.standby.Start)
	return err
}

func (r *Rig) startOnCitus(ctx context.Context) error {
	if err := r.UseCitus(ctx); err != nil {
		return err
	}
	gate, err := url.Parse(r.DatabaseURL)
	if err != nil {
		return err
	}
	r.citusURL, r.primary.Address = r.DatabaseURL, gate.Host
	return r.Postgres.Start(ctx)
}

// OnCitus reports whether the database is on the cluster at PIPIT_TEST_CITUS_URL.
func (r *Rig) OnCitus() bool { return r.citusURL != "" }

func (r *Rig) urlOf(server localserver.Postgres) string {
	if r.OnCitus() {
		return strings.Replace(r.citusURL, r.primary.Address, server.Address, 1)
	}
	return server.URL("postgres")
}

// reachPostgres sets the URL for the next control instance. With a standby, it names both servers.
func (r *Rig) reachPostgres(from string) (err error) {
	server := r.primary
	switch {
	case r.Shape.PgBouncer:
		server.Address = r.PgBouncer.Ops
	case r.Shape.Standby:
		server.Address += "," + r.standby.Address
	default:
		server.Address, err = r.connect(from, "postgres", server.Address)
	}
	r.DatabaseURL = r.urlOf(server)
	return err
}

func (r *Rig) copyCluster(ctx context.Context, source localserver.Postgres, into string, flags ...string) error {
	program, err := localserver.PostgresProgram("pg_basebackup", "")
	if err != nil {
		return err
	}
	flags = append(flags, "--dbname", source.URL("postgres"), "--pgdata", into, "--checkpoint", "fast", "--no-sync", "--no-manifest")
	if output, err := exec.CommandContext(ctx, program, flags...).CombinedOutput(); err != nil {
		return fmt.Errorf("pg_basebackup: %w\n%s", err, output)
	}
	uid, gid, err := r.databaseAccount()
	if err != nil {
		return err
	}
	return filepath.WalkDir(into, func(path string, _ fs.DirEntry, err error) error { return errors.Join(err, os.Lchown(path, uid, gid)) })
}

// databaseAccount returns whom Postgres runs as, which is never root.
func (r *Rig) databaseAccount() (uid, gid int, err error) {
	info, err := os.Stat(r.primary.Dir)
	if err != nil {
		return 0, 0, err
	}
	owner := info.Sys().(*syscall.Stat_t)
	return int(owner.Uid), int(owner.Gid), nil
}

// BackUp copies the running primary.
func (r *Rig) BackUp(ctx context.Context) error {
	return r.copyCluster(ctx, r.primary, r.path("backup"))
}

// Restore replaces the stopped primary's data with the backup, and starts it.
func (r *Rig) Restore(ctx context.Context) error {
	data := filepath.Join(r.primary.Dir, "data")
	if err := errors.Join(os.RemoveAll(data), os.Rename(r.path("backup"), data)); err != nil {
		return err
	}
	return r.Postgres.Start(ctx)
}

// Synchronise makes every commit wait for the standby.
func (r *Rig) Synchronise(ctx context.Context) error {
	if err := r.SQL(ctx, `ALTER SYSTEM SET synchronous_standby_names = '*'`); err != nil {
		return err
	}
	return Await(ctx, "the standby is synchronous", func() error {
		return r.SQL(ctx, `SELECT pg_reload_conf() AND EXISTS (SELECT FROM pg_stat_replication WHERE sync_state = 'sync')`)
	})
}

// Promote makes the standby the primary.
func (r *Rig) Promote(ctx context.Context) error {
	r.primary, r.Postgres = r.standby, r.Standby
	return r.SQL(ctx, `SELECT pg_promote()`)
}

// SQL runs a statement on the primary. If it has a result, that must be true.
func (r *Rig) SQL(ctx context.Context, statement string) error {
	return check(ctx, r.urlOf(r.primary), statement)
}

// StandbySQL is SQL on the standby.
func (r *Rig) StandbySQL(ctx context.Context, statement string) error {
	return check(ctx, r.urlOf(r.standby), statement)
}

func check(ctx context.Context, database, statement string) error {
	conn, err := pgx.Connect(ctx, database)
	if err != nil {
		return err
	}
	defer func() { _ = conn.Close(ctx) }()
	var holds bool
	if err := conn.QueryRow(ctx, statement).Scan(&holds); errors.Is(err, pgx.ErrNoRows) || holds {
		return nil
	} else if err != nil {
		return err
	}
	return fmt.Errorf("not true: %s", statement)
}
