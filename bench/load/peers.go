package load

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"

	"pipit/shared/localserver"
)

// One process, so that its CPU time is all of nginx's.
const nginxConfig = `
daemon off;
master_process off;
pid nginx.pid;
error_log stderr;
events { worker_connections 1024; }
http {
	access_log %s;
	client_body_temp_path tmp; proxy_temp_path tmp; fastcgi_temp_path tmp; uwsgi_temp_path tmp; scgi_temp_path tmp;
	keepalive_requests 1000000000;
	map_hash_max_size 1048576;
	map_hash_bucket_size 128;
	map $uri $destination { default ""; include links.map; }
	server {
		listen %s backlog=4096;
		location / {
			if ($destination = "") { return 404; }
			add_header Cache-Control no-store;
			return 302 $destination;
		}
	}
}`

// Distinct returns the places of the codes that nginx can hold: its map ignores case.
func Distinct(codes []string) (places []int) {
	seen := map[string]bool{}
	for i, code := range codes {
		if lower := strings.ToLower(code); !seen[lower] {
			seen[lower], places = true, append(places, i)
		}
	}
	return places
}

// StartNginx serves the links from a static map, with a buffered access log or none, on the server's core.
func StartNginx(ctx context.Context, dir string, codes []string, url func(int) string, logged bool) (process *localserver.Process, address string, err error) {
	var entries strings.Builder
	for _, i := range Distinct(codes) {
		fmt.Fprintf(&entries, "/%s %q;\n", codes[i], url(i))
	}
	if dir, err = os.MkdirTemp(dir, "nginx-"); err != nil {
		return nil, "", err
	}
	log := map[bool]string{true: "access.log combined buffer=64k flush=1s", false: "off"}[logged]
	address, err = localserver.FreeAddress()
	if err = cmp.Or(err, os.WriteFile(filepath.Join(dir, "links.map"), []byte(entries.String()), 0o600),
		os.WriteFile(filepath.Join(dir, "nginx.conf"), fmt.Appendf(nil, nginxConfig, log, address), 0o600)); err != nil {
		return nil, "", err
	}
	cmd := exec.Command("taskset", "--cpu-list", strconv.Itoa(ServerCore), "nginx", "-p", dir, "-c", "nginx.conf", "-e", "stderr")
	if process, err = localserver.Start(cmd, filepath.Join(dir, "nginx.log"), syscall.SIGTERM); err != nil {
		return nil, "", err
	}
	return process, address, process.Await(ctx, func() bool { return localserver.Accepts(address) })
}
