package localserver

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
)

// Redis describes a private Redis, which saves nothing.
type Redis struct {
	Program  string // redis-server or else valkey-server, unless set
	Dir      string
	Address  string
	Password string
	Settings []string // further lines of redis.conf
}

// URL returns the address in the form of --redis-url.
func (r Redis) URL() string { return "redis://:" + r.Password + "@" + r.Address }

// Start runs the server and waits until it accepts connections.
func (r Redis) Start(ctx context.Context) (*Process, error) {
	program, err := exec.LookPath(cmp.Or(r.Program, "redis-server"))
	if err != nil {
		program, err = exec.LookPath("valkey-server")
		if err != nil {
			return nil, errors.New("redis-server is not on PATH: install Redis 6 or later, " +
				"or use `make run`, which does")
		}
	}
	host, port, err := net.SplitHostPort(r.Address)
	if err != nil {
		return nil, err
	}
	if Accepts(r.Address) { // it would pass for ours
		return nil, fmt.Errorf("cannot start Redis: another program listens on %s", r.Address)
	}
	if err := os.MkdirAll(r.Dir, 0o700); err != nil {
		return nil, err
	}
	// The settings go in on standard input, where other users cannot read the password.
	cmd := exec.Command(program, "-")
	cmd.Dir = r.Dir
	cmd.Stdin = strings.NewReader(fmt.Sprintf(
		"bind %s\nport %s\nrequirepass %s\nsave \"\"\nmaxmemory 1gb\nmaxmemory-policy allkeys-lru\n%s\n",
		host, port, r.Password, strings.Join(r.Settings, "\n")))
	process, err := Start(cmd, filepath.Join(r.Dir, "redis.log"), syscall.SIGTERM)
	if err != nil {
		return nil, err
	}
	return process, process.Await(ctx, func() bool { return Accepts(r.Address) })
}
