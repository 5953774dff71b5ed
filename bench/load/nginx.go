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
	access_log access.log combined buffer=64k flush=1s;
	client_body_temp_path tmp; proxy_temp_path tmp; fastcgi_temp_path tmp; uwsgi_temp_path tmp; scgi_temp_path tmp;
	keepalive_requests 1000000000;
	map_hash_max_size 1048576;
	map_hash_bucket_size 128;
	map $uri $destination { default ""; include links.map; }
	server {
		listen %s;
		location / {
			if ($destination = "") { return 404; }
			add_header Cache-Control no-store;
			return 302 $destination;
		}
	}
}`

// StartNginx serves the links from a static map, with a buffered access log, on the server's core.
func StartNginx(ctx context.Context, dir string, codes []string, url func(int) string) (process *localserver.Process, address string, err error) {
	// nginx's map ignores case, and refuses two keys that differ in nothing else.
	var entries strings.Builder
	seen := map[string]bool{}
	for i, code := range codes {
		if lower := strings.ToLower(code); !seen[lower] {
			seen[lower] = true
			fmt.Fprintf(&entries, "/%s %q;\n", code, url(i))
		}
	}
	address, err = localserver.FreeAddress()
	if err = cmp.Or(err, os.WriteFile(filepath.Join(dir, "links.map"), []byte(entries.String()), 0o600),
		os.WriteFile(filepath.Join(dir, "nginx.conf"), fmt.Appendf(nil, nginxConfig, address), 0o600)); err != nil {
		return nil, "", err
	}
	cmd := exec.Command("taskset", "--cpu-list", strconv.Itoa(ServerCore), "nginx", "-p", dir, "-c", "nginx.conf", "-e", "stderr")
	if process, err = localserver.Start(cmd, filepath.Join(dir, "nginx.log"), syscall.SIGTERM); err != nil {
		return nil, "", err
	}
	return process, "http://" + address, process.Await(ctx, func() bool { return localserver.Accepts(address) })
}
