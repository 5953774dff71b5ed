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
	// Throwaway skips the flush to disk after a new cluster is made, and the stretching of the password at each
	// connection, which a random one does not need.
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

	major, err := dataVersion(p.Dir)
	if errors.Is(err, os.ErrNotExist) {
		err = p.initialise(dir)
	}
	if err != nil {
		return nil, err
	}
	cmd, home, err := postgresCommand("postgres", major, dir)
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
		pid, _ := p.ready()
		return pid == strconv.Itoa(process.PID())
	})
}

// RunningAt returns the address of a server that another process runs on Dir, or "" if none is ready.
func (p Postgres) RunningAt() string {
	_, address := p.ready()
	return address
}

// ready reads postmaster.pid, whose lines 1, 4, 6 and 8 are the server's process ID, port, host and state.
func (p Postgres) ready() (pid, address string) {
	content, _ := os.ReadFile(filepath.Join(p.Dir, "data", "postmaster.pid"))
	lines := strings.Split(string(content), "\n")
	if len(lines) < 8 || !strings.HasPrefix(lines[7], "ready") {
		return "", ""
	}
	return lines[0], net.JoinHostPort(lines[5], lines[3])
}

// initialise makes the cluster under another name first, so that an interrupted run leaves none.
func (p Postgres) initialise(dir *os.File) error {
	unfinished, password := filepath.Join(p.Dir, "data.new"), filepath.Join(p.Dir, "password")
	cmd, home, err := postgresCommand("initdb", "", dir)
	if err != nil {
		return err
	}
	// Readable by the server's account; the folder keeps everyone else out.
	if err := errors.Join(os.RemoveAll(unfinished), os.WriteFile(password, []byte(p.Password), 0o600),
		os.Chmod(password, 0o644)); err != nil {
		return err
	}
	cmd.Args = append(cmd.Args, "-D", home+"/data.new", "-U", "pipit", "--pwfile", home+"/password",
		"--encoding", "UTF8", "--locale", "C")
	if p.Throwaway {
		cmd.Args = append(cmd.Args, "--auth", "md5", "--no-sync")
	} else {
		cmd.Args = append(cmd.Args, "--auth", "scram-sha-256")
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
	account, err := accountFor(dir)
	if err != nil {
		return nil, "", err
	}
	cmd.SysProcAttr = &syscall.SysProcAttr{Credential: account}
	return cmd, reach(cmd, dir), dir.Chown(int(account.Uid), int(account.Gid))
}

// accountFor keeps to dir's owner, such as a service's account, unless that is root.
func accountFor(dir *os.File) (*syscall.Credential, error) {
	info, err := dir.Stat()
	if err != nil {
		return nil, err
	}
	if owner := info.Sys().(*syscall.Stat_t); owner.Uid != 0 {
		return &syscall.Credential{Uid: owner.Uid, Gid: owner.Gid}, nil
	}
	account, err := user.Lookup("postgres")
	if err != nil {
		account, err = user.Lookup("nobody")
	}
	if err != nil {
		return nil, fmt.Errorf("postgres cannot run as root, and there is no account for it: %w", err)
	}
	uid, _ := strconv.Atoi(account.Uid)
	gid, _ := strconv.Atoi(account.Gid)
	return &syscall.Credential{Uid: uint32(uid), Gid: uint32(gid)}, nil
}

// PostgresTuning is what `pipit up` changes of Postgres's defaults, which are made for a far smaller machine.
var PostgresTuning = []string{"shared_buffers=512MB", "max_wal_size=4GB", "work_mem=16MB", "random_page_cost=1.1"}
