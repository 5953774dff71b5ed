// Package mcp serves assistants over the Model Context Protocol. It keeps no session, so any instance takes any call.
package mcp

import (
	"bytes"
	"cmp"
	"context"
	"io"
	"net/http"
	"slices"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"pipit/control/internal/access"
	"pipit/control/internal/plumbing/jsonbody"
	"pipit/control/internal/web/gate"
	"pipit/control/internal/web/usecases"
	"pipit/shared/cli"
)

// Path is the protocol's one address.
const Path = "/mcp"

const instructions = "Pipit is a link shortener. A link is named by its code, and by its domain unless that is the " +
	"default one. Links may be in print or in sent messages, so try edit_link and delete_link with dry_run first. " +
	dataNotice

// Server is safe for concurrent use.
type Server struct {
	usecases.All
	gate      *gate.Gate
	transport http.Handler
	protocol  *sdk.Server
	tools     map[string]tool
}

// caller travels in a request's context.
type caller struct {
	actor   access.Actor
	request *http.Request
}

type callerKey struct{}

func callerOf(ctx context.Context) caller { return ctx.Value(callerKey{}).(caller) }

// New returns the server.
func New(useCases usecases.All, g *gate.Gate) *Server {
	s := &Server{All: useCases, gate: g, tools: map[string]tool{}}
	s.protocol = sdk.NewServer(&sdk.Implementation{Name: "pipit", Title: "Pipit", Version: cli.Version()},
		&sdk.ServerOptions{
			Instructions: instructions, Capabilities: &sdk.ServerCapabilities{Tools: &sdk.ToolCapabilities{}},
		})
	s.addLinkTools()
	s.addReportTools()
	s.protocol.AddReceivingMiddleware(s.listOnlyAllowed)
	// A page of another site has no key, so the check of Host, which a proxy on loopback would fail, adds nothing.
	s.transport = sdk.NewStreamableHTTPHandler(func(*http.Request) *sdk.Server { return s.protocol },
		&sdk.StreamableHTTPOptions{Stateless: true, JSONResponse: true, DisableLocalhostProtection: true})
	return s
}

func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	gate.Begin(w)
	actor, err := s.gate.Admit(w.Header(), r, gate.Pass{Key: gate.Bearer(r), Need: gate.AnyKey})
	var body []byte
	if err == nil {
		body, err = readCall(w, r)
	}
	if err != nil {
		gate.Refuse(w, err)
		return
	}
	r = r.WithContext(context.WithValue(r.Context(), callerKey{}, caller{actor, r}))
	if !s.answerDirectly(w, r, body) {
		r.Body = io.NopCloser(bytes.NewReader(body))
		s.transport.ServeHTTP(w, r)
	}
}

// readCall refuses a batch, whose calls would count as one against the rate limits.
func readCall(w http.ResponseWriter, r *http.Request) ([]byte, error) {
	body, err := gate.ReadBody(w, r)
	if bytes.HasPrefix(bytes.TrimSpace(body), []byte("[")) {
		err = gate.NewProblem(http.StatusBadRequest, "send one message in each request, not a batch")
	}
	return body, cmp.Or(err, jsonbody.CheckLimits(body))
}

// listOnlyAllowed spares an assistant the tools that its key cannot use.
func (s *Server) listOnlyAllowed(next sdk.MethodHandler) sdk.MethodHandler {
	return func(ctx context.Context, method string, request sdk.Request) (sdk.Result, error) {
		result, err := next(ctx, method, request)
		if list, ok := result.(*sdk.ListToolsResult); ok && err == nil {
			list.Tools = slices.DeleteFunc(slices.Clone(list.Tools), func(t *sdk.Tool) bool {
				return s.tools[t.Name].need.Check(callerOf(ctx).actor) != nil
			})
			list.CacheScope = "private"
		}
		return result, err
	}
}
