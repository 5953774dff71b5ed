package rig

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"strings"
	"syscall"

	"pipit/bench/stack"
	"pipit/shared/localserver"
)

// serve runs a program that listens at an address, and keeps that as the part's Ops.
func (r *Rig) serve(ctx context.Context, address, log string, command func() *exec.Cmd) (*stack.Part, error) {
	part, err := r.run(ctx, func(ctx context.Context) (*localserver.Process, error) {
		process, err := localserver.Start(command(), r.path(log), syscall.SIGTERM)
		if err != nil {
			return nil, err
		}
		return process, process.Await(ctx, func() bool { return localserver.Accepts(address) })
	})
	part.Ops = address
	return part, err
}

// systemProgram also looks where Debian keeps servers, which is off an ordinary user's PATH.
func systemProgram(name string) string {
	if path, err := exec.LookPath(name); err == nil {
		return path
	}
	return "/usr/sbin/" + name
}

// The pool is far smaller than control's own, and used in turn, so that no session keeps its server.
// With SCRAM, PgBouncer would derive a key from this password at each login, on its one thread.
const pgBouncerConfig = `[databases]
postgres = host=127.0.0.1 port=%s
[pgbouncer]
listen_addr = 127.0.0.1
listen_port = %s
unix_socket_dir =
auth_type = plain
auth_file = %s
pool_mode = transaction
default_pool_size = 8
server_round_robin = 1
server_login_retry = 1
`

func port(address string) string {
	_, port, _ := net.SplitHostPort(address)
	return port
}

func (r *Rig) startPgBouncer(ctx context.Context) error {
	address, err := localserver.FreeAddress()
	if err != nil {
		return err
	}
	uid, gid, err := r.databaseAccount()
	if err != nil {
		return err
	}
	// PgBouncer refuses to run as root. Like Postgres, it reaches its folder through a descriptor.
	dir, err := os.Open(r.primary.Dir)
	if err != nil {
		return err
	}
	context.AfterFunc(r.life, func() { _ = dir.Close() })
	const home = "/proc/self/fd/3/"
	write := func(name, content string) error {
		return errors.Join(os.WriteFile(r.path("postgres", name), []byte(content), 0o600), os.Chown(r.path("postgres", name), uid, gid))
	}
	config := fmt.Sprintf(pgBouncerConfig, port(r.primary.Address), port(address), home+"users")
	if err := errors.Join(write("pgbouncer.ini", config), write("users", fmt.Sprintf("%q %q\n", "pipit", r.password))); err != nil {
		return err
	}
	r.PgBouncer, err = r.serve(ctx, address, "pgbouncer.log", func() *exec.Cmd {
		cmd := exec.Command(systemProgram("pgbouncer"), home+"pgbouncer.ini")
		if cmd.ExtraFiles = []*os.File{dir}; uid != os.Geteuid() {
			cmd.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: uint32(uid), Gid: uint32(gid)}}
		}
		return cmd
	})
	return err
}

// upstreamHeader tells which servers nginx has tried for a request.
const upstreamHeader = "X-Upstream"

// Writes are safe to repeat, since the load gives each create an Idempotency-Key.
const nginxConfig = `daemon off; master_process off; pid nginx.pid; error_log stderr;
events {}
http {
	access_log off;
	client_body_temp_path tmp; proxy_temp_path tmp; fastcgi_temp_path tmp; uwsgi_temp_path tmp; scgi_temp_path tmp;
	proxy_http_version 1.1; proxy_redirect off;
	proxy_set_header Connection ""; proxy_set_header Host $host; proxy_set_header X-Forwarded-For $remote_addr;
	add_header ` + upstreamHeader + ` $upstream_addr always;
	upstream edges { server %s max_fails=0; server %s max_fails=0; keepalive 16; }
	upstream control { server %s max_fails=0; server %s max_fails=0; keepalive 16; }
	server { listen %s; location / { proxy_pass http://edges; } }
	server { listen %s; location / { proxy_pass http://control; proxy_next_upstream error timeout non_idempotent; } }
}
`

func (r *Rig) startNginx(ctx context.Context) error {
	if !r.Shape.Nginx {
		return nil
	}
	front, frontErr := localserver.FreeAddress()
	api, apiErr := localserver.FreeAddress()
	config := fmt.Sprintf(nginxConfig, Host(r.Fronts[0].URL), Host(r.Fronts[1].URL), Host(r.APIs[0].URL), Host(r.APIs[1].URL), front, api)
	if err := errors.Join(frontErr, apiErr, os.WriteFile(r.path("nginx.conf"), []byte(config), 0o600)); err != nil {
		return err
	}
	for i := range 2 {
		r.Fronts[i].URL, r.APIs[i].URL = "http://"+front, "http://"+api
	}
	_, err := r.serve(ctx, api, "nginx.log", func() *exec.Cmd {
		return exec.Command(systemProgram("nginx"), "-e", "stderr", "-p", r.Dir, "-c", "nginx.conf")
	})
	return err
}

// Host returns the address in a URL of the rig.
func Host(url string) string { return strings.TrimPrefix(url, "http://") }

// Answered returns which edge gave an answer that was asked of a front.
func (r *Rig) Answered(front int, answer stack.Answer) int {
	for i, edge := range r.Edges {
		if strings.HasSuffix(answer.Header.Get(upstreamHeader), Host(edge.URL)) {
			return i
		}
	}
	return front
}
