package load

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"text/template"

	"pipit/shared/localserver"
)

// One process, so that its CPU time is all of nginx's. It sends one session ticket, as the edge does, and not two.
var nginxConfig = template.Must(template.New("nginx").Parse(`
{{if .Root}}user root;{{end}}
daemon off;
master_process off;
pid nginx.pid;
error_log stderr;
events { worker_connections 1024; }
http {
	access_log {{if .Logged}}access.log combined buffer=64k flush=1s{{else}}off{{end}};
	client_body_temp_path tmp; proxy_temp_path tmp; fastcgi_temp_path tmp; uwsgi_temp_path tmp; scgi_temp_path tmp;
	keepalive_requests 1000000000;
	map_hash_max_size 1048576;
	map_hash_bucket_size 128;
	map $uri $destination { default ""; include links.map; }
	server {
		listen {{.Address}} backlog=4096;
		listen {{.TLSAddress}} ssl backlog=4096;
		ssl_certificate "{{.CertificateFile}}";
		ssl_certificate_key "{{.KeyFile}}";
		ssl_protocols TLSv1.3;
		ssl_conf_command Ciphersuites TLS_AES_128_GCM_SHA256;
		ssl_conf_command NumTickets 1;
		location / {
			if ($destination = "") { return 404; }
			add_header Cache-Control no-store;
			return 302 $destination;
		}
	}
}
`))

var haproxyConfig = template.Must(template.New("haproxy").Parse(`
global
	nbthread 1
	maxconn 1024
	ssl-load-extra-del-ext
frontend links
	mode http
	timeout client 75s
	backlog 4096
	bind {{.Address}}
	bind {{.TLSAddress}} ssl crt "{{.CertificateFile}}" ciphersuites TLS_AES_128_GCM_SHA256 alpn http/1.1
	http-request set-var(txn.destination) path,map(links.map)
	http-request return status 404 unless { var(txn.destination) -m found }
	http-request redirect location %[var(txn.destination)] code 302
`))

// Peer is a server that the edge is measured beside. It serves links from a static map.
type Peer struct {
	Name, Program string
	Logged        bool

	config *template.Template
	entry  string // the format of a line of the map
	args   []string
}

// Nginx is the given nginx, with a buffered access log or none.
func Nginx(program string, logged bool) Peer {
	name := "nginx, no log"
	if logged {
		name = "nginx, buffered log"
	}
	return Peer{
		Name: name, Program: program, Logged: logged,
		config: nginxConfig, entry: "/%s %q;\n", args: []string{"-p", ".", "-e", "stderr", "-c"},
	}
}

// HAProxy keeps no log.
var HAProxy = Peer{
	Name: "HAProxy, no log", Program: "haproxy",
	config: haproxyConfig, entry: "/%s %s\n", args: []string{"-db", "-f"},
}

// Version returns the first line of what the peer says of itself.
func (p Peer) Version(ctx context.Context) (string, error) {
	output, err := exec.CommandContext(ctx, p.Program, "-v").CombinedOutput()
	line, _, _ := strings.Cut(string(output), "\n")
	return line, err
}

// Running is a peer that has started.
type Running struct {
	*localserver.Process
	Address, TLSAddress string
}

// Start serves n links on the server's core, with its files in a new folder inside dir.
func (p Peer) Start(ctx context.Context, dir string, links Links, n int, chain Chain) (r Running, err error) {
	dir, dirErr := os.MkdirTemp(dir, "peer-")
	address, addressErr := localserver.FreeAddress()
	tlsAddress, tlsErr := localserver.FreeAddress()
	if err := errors.Join(dirErr, addressErr, tlsErr); err != nil {
		return r, err
	}
	r = Running{Address: address, TLSAddress: tlsAddress}
	var entries, config bytes.Buffer
	for i := range n {
		code, url := links(i)
		fmt.Fprintf(&entries, p.entry, code, url)
	}
	err = p.config.Execute(&config, struct {
		Running
		Chain
		Logged, Root bool
	}{r, chain, p.Logged, os.Geteuid() == 0})
	err = errors.Join(err,
		os.WriteFile(filepath.Join(dir, "links.map"), entries.Bytes(), 0o600),
		os.WriteFile(filepath.Join(dir, "config"), config.Bytes(), 0o600))
	if err != nil {
		return r, err
	}
	line := slices.Concat(OnCore(ServerCore), []string{p.Program}, p.args, []string{filepath.Join(dir, "config")})
	cmd := exec.Command(line[0], line[1:]...)
	cmd.Dir = dir
	r.Process, err = localserver.Start(cmd, filepath.Join(dir, "log"), syscall.SIGTERM)
	if err != nil {
		return r, err
	}
	return r, r.Await(ctx, func() bool { return localserver.Accepts(address) })
}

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
