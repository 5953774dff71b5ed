package localserver

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
)

// Postgres describes a private Postgres. Its superuser is "pipit".
type Postgres struct {
	Dir      string
	Address  string
	Password string
	Settings []string // as name=value
	// Throwaway skips the flush to disk after a new cluster is made.
	Throwaway bool
}

// URL returns the address of a database in the form of --database-url.
func (p Postgres) URL(database string) string {
	return "postgres://pipit:" + p.Password + "@" + p.Address + "/" + database + "?sslmode=disable"
}

// Start makes the cluster if there is none, runs the server and waits until it is ready.
func (p Postgres) Start(ctx context.Context) (*Process, error) {
	host, port, err := net.SplitHostPort(p.Address)
	if err != nil {
		return nil, err
	}
	if err := os.MkdirAll(p.Dir, 0o700); err != nil {
		return nil, err
	}
	dir, err := os.Open(p.Dir)
	if err != nil {
		return nil, err
	}
	defer func() { _ = dir.Close() }()

	major, err := os.ReadFile(filepath.Join(p.Dir, "data", "PG_VERSION"))
	if errors.Is(err, os.ErrNotExist) {
		err = p.initialise(dir)
	}
	if err != nil {
		return nil, err
	}
	cmd, home, err := postgresCommand("postgres", strings.TrimSpace(string(major)), dir)
	if err != nil {
		return nil, err
	}
	cmd.Args = append(cmd.Args, "-D", home+"/data", "-h", host, "-p", port, "-c", "unix_socket_directories=")
	for _, setting := range p.Settings {
		cmd.Args = append(cmd.Args, "-c", setting)
	}
	process, err := Start(cmd, filepath.Join(p.Dir, "postgres.log"), syscall.SIGINT)
	if err != nil {
		return nil, err
	}
	return process, process.Await(ctx, func() bool {
		// The file's first line is the server's process ID, and its eighth the state.
		content, _ := os.ReadFile(filepath.Join(p.Dir, "data", "postmaster.pid"))
		lines := strings.Split(string(content), "\n")
		return len(lines) >= 8 && lines[0] == strconv.Itoa(process.PID()) && strings.HasPrefix(lines[7], "ready")
	})
}

// initialise makes the cluster under another name first, so that an interrupted run leaves none.
func (p Postgres) initialise(dir *os.File) error {
	unfinished, password := filepath.Join(p.Dir, "data.new"), filepath.Join(p.Dir, "password")
	cmd, home, err := postgresCommand("initdb", "", dir)
	if err != nil {
		return err
	}
	// Readable by the server's account; the folder keeps everyone else out.
	if err := errors.Join(os.RemoveAll(unfinished), os.WriteFile(password, []byte(p.Password), 0o600), os.Chmod(password, 0o644)); err != nil {
		return err
	}
	cmd.Args = append(cmd.Args, "-D", home+"/data.new", "-U", "pipit", "--pwfile", home+"/password",
		"--auth", "scram-sha-256", "--encoding", "UTF8", "--locale", "C")
	if p.Throwaway {
		cmd.Args = append(cmd.Args, "--no-sync")
	}
	if output, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("initdb: %w\n%s", err, output)
	}
	return errors.Join(os.Remove(password), os.Rename(unfinished, filepath.Join(p.Dir, "data")))
}

// postgresCommand prepares one of Postgres's programs, and returns the path by
// which it reaches dir. Postgres refuses to run as root, so root lends dir to
// an unprivileged account.
func postgresCommand(name, major string, dir *os.File) (cmd *exec.Cmd, home string, err error) {
	program, err := PostgresProgram(name, major)
	if err != nil {
		return nil, "", err
	}
	cmd = exec.Command(program)
	cmd.Dir = "/"
	cmd.Env = append(os.Environ(), "LC_ALL=C")
	if os.Geteuid() != 0 {
		home, err = filepath.Abs(dir.Name())
		return cmd, home, err
	}
	account, err := user.Lookup("postgres")
	if err != nil {
		if account, err = user.Lookup("nobody"); err != nil {
			return nil, "", fmt.Errorf("postgres cannot run as root, and there is no account for it: %w", err)
		}
	}
	uid, _ := strconv.Atoi(account.Uid)
	gid, _ := strconv.Atoi(account.Gid)
	cmd.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: uint32(uid), Gid: uint32(gid)}}
	return cmd, reach(cmd, dir), dir.Chown(uid, gid)
}

// PostgresProgram finds one of the server's programs, which packages often keep
// off PATH. It prefers the given major version, then PATH, then the newest.
func PostgresProgram(name, major string) (string, error) {
	installed := func(major string) string {
		newest := ""
		for _, layout := range []string{"/usr/lib/postgresql/%s", "/usr/pgsql-%s", "/opt/homebrew/opt/postgresql@%s", "/usr/local/opt/postgresql@%s"} {
			if found, _ := filepath.Glob(fmt.Sprintf(layout, major) + "/bin/postgres"); len(found) > 0 {
				newest = found[len(found)-1]
			}
		}
		return newest
	}
	server := installed(major)
	if server == "" {
		server, _ = exec.LookPath("postgres")
	}
	if server == "" {
		server = installed("[1-9][0-9]")
	}
	if server == "" {
		return "", errors.New("found no Postgres server: install version 14 or later, or use `make run`, which does")
	}
	server, err := filepath.EvalSymlinks(server)
	return filepath.Join(filepath.Dir(server), name), err
}

// PostgresTuning is what `pipit up` changes of Postgres's defaults, which are made for a far smaller machine.
var PostgresTuning = []string{"shared_buffers=512MB", "max_wal_size=4GB", "work_mem=16MB", "random_page_cost=1.1"}
