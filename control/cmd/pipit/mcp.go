package main

import (
	"context"
	"fmt"
	"net/http"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"pipit/control/internal/web/mcp"
)

type mcpCommand struct{ remote }

// Run offers the server's own tools, and passes each call on to it.
func (*mcpCommand) Run(ctx context.Context, s *session) error {
	if _, err := call[struct{}](ctx, s, at("me"), noBody); err != nil { // whose errors name the cause
		return err
	}
	endpoint, err := s.api.NewRequest(ctx, http.MethodPost, mcp.Path, nil, nil)
	if err != nil {
		return err
	}
	transport := &sdk.StreamableClientTransport{
		Endpoint: endpoint.URL.String(), DisableStandaloneSSE: true,
		HTTPClient: &http.Client{Transport: authorised{endpoint}},
	}
	connect := func(ctx context.Context) (*sdk.ClientSession, error) {
		return sdk.NewClient(&sdk.Implementation{Name: "pipit mcp"}, nil).Connect(ctx, transport, nil)
	}
	upstream, err := connect(ctx)
	if err != nil {
		return fmt.Errorf("connect to %s: %w", mcp.Path, err)
	}
	defer upstream.Close()
	about := upstream.InitializeResult()
	server := sdk.NewServer(about.ServerInfo, &sdk.ServerOptions{Instructions: about.Instructions})
	for tool, err := range upstream.Tools(ctx, nil) {
		if err != nil {
			return err
		}
		// A session ends at its first failure, and the command must outlast a restart of the server.
		server.AddTool(tool, func(ctx context.Context, request *sdk.CallToolRequest) (*sdk.CallToolResult, error) {
			session, err := connect(ctx)
			if err != nil {
				return nil, err
			}
			defer session.Close()
			return session.CallTool(ctx, &sdk.CallToolParams{Name: tool.Name, Arguments: request.Params.Arguments})
		})
	}
	return server.Run(ctx, &sdk.StdioTransport{})
}

// authorised gives each request the key of a model request, unless a redirect has led it to another host.
type authorised struct{ model *http.Request }

func (a authorised) RoundTrip(r *http.Request) (*http.Response, error) {
	if r.URL.Hostname() == a.model.URL.Hostname() {
		r = r.Clone(r.Context())
		r.Header.Set("Authorization", a.model.Header.Get("Authorization"))
	}
	return http.DefaultTransport.RoundTrip(r)
}
