package suite

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"strings"
	"time"

	"pipit/bench/load"
	"pipit/bench/stack"
)

// adapters compares the CPU of a create through each API, in control and Postgres together.
func (b *Suite) adapters(ctx context.Context) error {
	b.Section("Single creates through /v1, Bitly's API and MCP: durable, 64 clients")
	return b.with(ctx, stack.Options{Edges: -1, ControlArgs: []string{"--profiles"}}, func(s *installation) error {
		var urls, answered int
		through := func(name, path, body string, status int) *contender {
			return &contender{name: name, run: func(int) (load.Round, error) {
				plan := load.Calls(s.API, b.size(10_000), status, func(int) (string, string, string) {
					urls++
					return http.MethodPost, path, fmt.Sprintf(body, destination(urls))
				})
				plan.Length = time.Minute
				for i, head := range plan.Heads { // as the official client for TypeScript sends; the others ignore it
					plan.Heads[i] = strings.Replace(head, "\r\n", "\r\nMcp-Protocol-Version: 2025-11-25\r\n", 1)
				}
				before := s.controlCPU()
				round, err := load.Drive(ctx, plan, false, 0)
				round.CPU, answered = s.controlCPU()-before, answered+round.Requests
				return round, err
			}}
		}
		const call = `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"shorten_url","arguments":{"url":%q}}}`
		own := through("/v1", "/v1/links", `{"url":%q}`, http.StatusCreated)
		bitly := through("Bitly's API", "/v4/shorten", `{"long_url":%q}`, http.StatusCreated)
		mcp := through("MCP", "/mcp", call, http.StatusOK)
		if err := b.compare(own, bitly, mcp); err != nil {
			return err
		}
		var made int // MCP answers 200 also for a failure
		if err := s.db.QueryRow(ctx, `SELECT count(*) FROM links`).Scan(&made); err != nil || made != answered {
			return cmp.Or(err, fmt.Errorf("%d calls made %d links", answered, made))
		}
		for _, other := range []*contender{bitly, mcp} {
			b.atMost("CPU of a create through "+other.name+", against /v1", other.against(own, load.Round.Micros), 1.3)
		}
		return nil
	})
}
