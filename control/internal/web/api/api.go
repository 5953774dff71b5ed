package api

import (
	"encoding/json"
	"io"
	"net/http"
	"net/url"
	"path"
	"reflect"
	"slices"
	"strings"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humago"

	"pipit/control/internal/web/gate"
	"pipit/control/internal/web/usecases"
	"pipit/shared/cli"
)

// API serves /v1 and /openapi.json.
type API struct {
	usecases.All
	edgeToken string
	gate      *gate.Gate
	mux       *http.ServeMux
	huma      huma.API
	// meaningful has the query parameters that no route may ignore.
	meaningful map[string]bool
}

// New returns the API. The edge token signs verifications.
func New(useCases usecases.All, g *gate.Gate, edgeToken string) *API {
	config := huma.DefaultConfig("Pipit", cli.Version())
	config.Info.Description = "Short links, their clicks, and who may manage them. Errors are RFC 9457 problems."
	config.CreateHooks, config.DocsPath, config.SchemasPath = nil, "", ""
	config.Components.Schemas = huma.NewMapRegistry("#/components/schemas/", schemaName)
	config.Components.SecuritySchemes = map[string]*huma.SecurityScheme{"key": {Type: "http", Scheme: "bearer"}}
	config.Security = []map[string][]string{{"key": {}}}
	config.Formats = map[string]huma.Format{"application/json": plainJSON, "json": plainJSON}

	a := &API{All: useCases, edgeToken: edgeToken, gate: g, mux: http.NewServeMux()}
	a.huma = humago.New(a.mux, config)
	a.linkRoutes()
	a.appRoutes()
	a.messageRoutes()
	a.printingRoutes()
	a.transferRoutes()
	a.statsRoutes()
	a.domainRoutes()
	a.campaignRoutes()
	a.resultRoutes()
	a.recipientRoutes()
	a.rewriteRoutes()
	a.conversionRoutes()
	a.accessRoutes()
	a.memberRoutes()
	a.webhookRoutes()
	a.erasureRoutes()
	a.tagRoutes()
	a.operatorRoutes()
	a.meaningful = a.meaningfulParameters()
	return a
}

// OpenAPI describes every route.
func (a *API) OpenAPI() *huma.OpenAPI { return a.huma.OpenAPI() }

var plainJSON = huma.Format{
	Unmarshal: json.Unmarshal,
	Marshal:   func(w io.Writer, v any) error { return gate.NewEncoder(w).Encode(v) },
}

// schemaName names a type by its package where its own name would say too little.
func schemaName(t reflect.Type, hint string) string {
	for t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	if strings.HasPrefix(t.Name(), "Of[") {
		return schemaName(t.Field(0).Type.Elem(), hint) + "Page"
	}
	subject := map[string]string{
		"links": "Link", "domains": "Domain", "campaigns": "Campaign",
		"review": "Review", "access": "Audit", "webhooks": "Webhook", "messages": "Message",
		"conversions": "Conversion", "erasure": "Erasure",
	}[path.Base(t.PkgPath())]
	switch t.Name() {
	case "View":
		return subject
	case "Draft", "Settings", "Item", "Entry", "Order", "Schedule", "Result", "Request":
		return subject + t.Name()
	}
	return huma.DefaultSchemaNamer(t, hint)
}

func (a *API) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	gate.Begin(w)
	escapeCode(r.URL)
	if handler, pattern := a.mux.Handler(r); pattern == "" {
		handler.ServeHTTP(&unrouted{ResponseWriter: w}, r)
		return
	}
	a.mux.ServeHTTP(w, r)
}

// escapeCode lets a code's slashes stand unescaped in a path, unless its last part names a route.
func escapeCode(u *url.URL) {
	const prefix = "/v1/links/"
	code, ok := strings.CutPrefix(u.EscapedPath(), prefix)
	last := strings.LastIndexByte(code, '/')
	if !ok || last < 0 {
		return
	}
	route := ""
	if slices.Contains([]string{"/stats", "/qr", "/history", "/restore", "/explain"}, code[last:]) {
		code, route = code[:last], code[last:]
	}
	u.RawPath = prefix + strings.ReplaceAll(code, "/", "%2F") + route
}
