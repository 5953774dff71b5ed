// Package stack runs the built programs on a private Postgres and Redis, for tests and benchmarks.
package stack

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"net/http"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"pipit/control/citustest"
	"pipit/shared/localserver"
)

// Options shape a stack.
type Options struct {
	Bin, Dir        string // where the programs are, and where the data and logs go
	Controls, Edges int    // one of each unless set; -1 is no edge
	// Further flags, which win over the stack's own.
	ControlArgs, EdgeArgs []string
	// Durable gives Postgres the settings of `pipit up`. Otherwise it never flushes.
	Durable bool
	// Blank, if set, is a stopped Postgres to copy, which is quicker than making one.
	Blank *localserver.Postgres
	// Intercept, if set, stands between each edge and control.
	Intercept func(edge int, control http.Handler) http.Handler
	// Route, if set, returns the URL by which an edge reaches a control instance's, or none.
	Route func(edge int, control string) (string, error)
}

// Stack is a running installation.
type Stack struct {
	Options
	AdminKey, EdgeToken, CodeSecret string
	DatabaseURL, RedisURL           string
	Postgres, Redis                 *Part
	Controls                        []*Control
	Edges                           []*Edge
	// API calls the first control instance as the operator.
	API Client
	// DropDatabase, if set, removes a database that is not in Dir.
	DropDatabase func()

	proxies []*http.Server
}

// Control is one `pipit serve`. Its Ops address is the internal listener.
type Control struct {
	Part
	API Client
}

// Edge is one pipit-edge.
type Edge struct {
	Part
	URL, DataDir string
}

func secret() string { return rand.Text() + rand.Text() }

func freeAddresses(n int) (addresses []string, err error) {
	addresses = make([]string, n)
	for i := 0; i < n && err == nil; i++ {
		addresses[i], err = localserver.FreeAddress()
	}
	return addresses, err
}

// Start returns once every part is ready.
func Start(ctx context.Context, options Options) (*Stack, error) {
	s := &Stack{Options: options, AdminKey: secret(), EdgeToken: secret(), CodeSecret: secret()}
	err := s.start(ctx)
	if err != nil {
		s.Stop()
	}
	return s, err
}

func (s *Stack) start(ctx context.Context) error {
	addresses, err := freeAddresses(3)
	if err != nil {
		return err
	}
	postgres := localserver.Postgres{Dir: filepath.Join(s.Dir, "postgres"), Address: addresses[0], Password: secret(), Throwaway: true, Settings: []string{"fsync=off"}}
	if s.Durable {
		postgres.Settings = localserver.PostgresTuning
	}
	if s.Blank != nil {
		if output, err := exec.CommandContext(ctx, "cp", "-pR", s.Blank.Dir, postgres.Dir).CombinedOutput(); err != nil {
			return fmt.Errorf("copying Postgres: %w\n%s", err, output)
		}
		postgres.Password = s.Blank.Password
	}
	redis := localserver.Redis{Dir: filepath.Join(s.Dir, "redis"), Address: addresses[1], Password: secret()}
	s.DatabaseURL, s.RedisURL = postgres.URL("postgres"), redis.URL()
	s.Postgres, s.Redis = &Part{launch: postgres.Start}, &Part{launch: redis.Start}
	if citustest.Coordinator() != "" && !s.Durable {
		if err := s.UseCitus(ctx); err != nil {
			return err
		}
	}
	if err := cmp.Or(s.Postgres.Start(ctx), s.Redis.Start(ctx)); err != nil {
		return err
	}
	s.ControlArgs = append([]string{"--base-url", "http://" + strings.Replace(addresses[2], "127.0.0.1", "localhost", 1)}, s.ControlArgs...)
	for range cmp.Or(s.Options.Controls, 1) {
		if _, err := s.AddControl(ctx); err != nil {
			return err
		}
	}
	s.API = s.Controls[0].API
	for i := range cmp.Or(s.Options.Edges, 1) {
		var args []string
		if i == 0 {
			args = []string{"--listen", addresses[2]}
		}
		if _, err := s.AddEdge(ctx, args...); err != nil {
			return err
		}
	}
	return nil
}

// AddControl starts another control instance.
func (s *Stack) AddControl(ctx context.Context, args ...string) (*Control, error) {
	addresses, err := freeAddresses(2)
	if err != nil {
		return nil, err
	}
	c := &Control{API: Client{URL: "http://" + addresses[0], Key: s.AdminKey}}
	c.program(filepath.Join(s.Bin, "pipit"), filepath.Join(s.Dir, fmt.Sprintf("control%d.log", len(s.Controls))), addresses[1])
	c.Args = slices.Concat([]string{"serve", "--listen", addresses[0], "--internal-listen", addresses[1], "--database-url", s.DatabaseURL, "--redis-url", s.RedisURL,
		"--admin-key", s.AdminKey, "--edge-token", s.EdgeToken, "--code-secret", s.CodeSecret}, s.ControlArgs, args)
	s.Controls = append(s.Controls, c)
	return c, c.Start(ctx)
}

// AddEdge starts another edge, which knows every control instance.
func (s *Stack) AddEdge(ctx context.Context, args ...string) (*Edge, error) {
	addresses, err := freeAddresses(2)
	if err != nil {
		return nil, err
	}
	if i := slices.Index(args, "--listen"); i >= 0 {
		addresses[0] = args[i+1]
	}
	var controls []string
	for _, c := range s.Controls {
		address, err := s.reach(len(s.Edges), c.Ops)
		if err != nil {
			return nil, err
		}
		if address != "" {
			controls = append(controls, address)
		}
	}
	name := fmt.Sprintf("edge%d", len(s.Edges))
	e := &Edge{URL: "http://" + addresses[0], DataDir: filepath.Join(s.Dir, name)}
	e.program(filepath.Join(s.Bin, "pipit-edge"), e.DataDir+".log", addresses[1])
	e.Args = slices.Concat([]string{"--listen", addresses[0], "--ops-listen", addresses[1], "--control-url", strings.Join(controls, ","), "--redis-url", s.RedisURL,
		"--edge-token", s.EdgeToken, "--data-dir", e.DataDir, "--edge-name", name}, s.EdgeArgs, args)
	s.Edges = append(s.Edges, e)
	return e, e.Start(ctx)
}

// Parts lists all parts, in the order in which they stop.
func (s *Stack) Parts() (all []*Part) {
	for _, e := range s.Edges {
		all = append(all, &e.Part)
	}
	for _, c := range s.Controls {
		all = append(all, &c.Part)
	}
	return append(all, s.Redis, s.Postgres)
}

// Stop ends every part gracefully.
func (s *Stack) Stop() {
	for _, part := range s.Parts() {
		if part != nil {
			part.Stop()
		}
	}
	for _, proxy := range s.proxies {
		_ = proxy.Close()
	}
	if s.DropDatabase != nil {
		s.DropDatabase()
	}
}

// Command prepares a client command of the CLI, with the operator's key.
func (s *Stack) Command(ctx context.Context, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, filepath.Join(s.Bin, "pipit"), args...)
	cmd.Env = append(Environment(), "PIPIT_URL="+s.API.URL, "PIPIT_API_KEY="+s.AdminKey)
	return cmd
}
