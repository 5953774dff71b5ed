package api

import (
	"context"
	"net/http"
	"reflect"
	"strings"
	"time"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humago"

	"pipit/control/internal/access"
	"pipit/control/internal/plumbing/jsonbody"
	"pipit/control/internal/plumbing/page"
	"pipit/control/internal/web/gate"
)

// route is one operation of the OpenAPI document.
type route struct {
	pattern, id string
	role        access.Role
	summary     string
	status      int          // of success, if not 200
	body        reflect.Type // of the request
	streams     bool
}

type actorKey struct{}

// register adds a route behind the gate. Out is a huma output.
func register[In, Out any](a *API, r route, call func(context.Context, access.Actor, *In) (*Out, error)) *huma.Operation {
	method, path, _ := strings.Cut(r.pattern, " ")
	huma.Register(a.huma, huma.Operation{
		OperationID: r.id, Method: method, Path: path, Summary: r.summary, DefaultStatus: r.status, MaxBodyBytes: gate.MaxBodyBytes,
		Description: "Needs the role " + string(r.role) + ".", Extensions: map[string]any{"x-role": r.role},
		Tags: []string{strings.Split(path, "/")[2]},
		Parameters: []*huma.Param{{
			Name: "workspace_id", In: "query", Schema: &huma.Schema{Type: huma.TypeInteger}, Description: "The operator acts in this workspace.",
		}},
		Middlewares: huma.Middlewares{func(ctx huma.Context, next func(huma.Context)) {
			began := time.Now()
			request, w := humago.Unwrap(ctx)
			pass := gate.Pass{Key: bearer(request), Role: r.role, Creates: r.id == "createLink" || r.id == "createLinks"}
			actor, err := a.gate.Admit(w.Header(), request, pass)
			if err == nil {
				err = a.checkQuery(ctx.Operation(), request.URL.RawQuery)
			}
			if err != nil {
				refuse(ctx, gate.Explain(w.Header(), err))
			} else {
				ctx = huma.WithValue(ctx, actorKey{}, actor)
				next(ctx)
			}
			a.gate.Observe(r.id, ctx.Status(), began)
		}},
	}, func(ctx context.Context, in *In) (*Out, error) {
		if !r.streams {
			var cancel context.CancelFunc
			ctx, cancel = context.WithTimeout(ctx, gate.Timeout)
			defer cancel()
		}
		out, err := call(ctx, ctx.Value(actorKey{}).(access.Actor), in)
		if err != nil {
			return nil, failure(err)
		}
		return out, nil
	})
	op := methods(a.OpenAPI().Paths[path])[method]
	if r.body != nil {
		op.RequestBody = &huma.RequestBody{Required: true, Content: map[string]*huma.MediaType{"application/json": a.media(r.body)}}
		if method == http.MethodPatch {
			op.RequestBody.Content = a.patchContent(r.body)
		}
	}
	return op
}

// methods has nil for a method that the path lacks.
func methods(item *huma.PathItem) map[string]*huma.Operation {
	return map[string]*huma.Operation{
		"GET": item.Get, "POST": item.Post, "PUT": item.Put, "PATCH": item.Patch, "DELETE": item.Delete,
	}
}

func bearer(r *http.Request) string {
	if scheme, key, _ := strings.Cut(r.Header.Get("Authorization"), " "); strings.EqualFold(scheme, "Bearer") {
		return strings.TrimSpace(key)
	}
	return ""
}

func (a *API) media(t reflect.Type) *huma.MediaType {
	return &huma.MediaType{Schema: a.OpenAPI().Components.Schemas.Schema(t, true, "")}
}

// patchContent describes a merge patch: every field may be left out, or be null.
func (a *API) patchContent(t reflect.Type) map[string]*huma.MediaType {
	schema := huma.SchemaFromType(a.OpenAPI().Components.Schemas, t)
	schema.Required = nil
	for name, property := range schema.Properties {
		if property.Nullable = property.Type != ""; property.Ref != "" {
			schema.Properties[name] = &huma.Schema{AnyOf: []*huma.Schema{property, {Type: "null"}}}
		}
	}
	return map[string]*huma.MediaType{"application/json": {Schema: schema}, "application/merge-patch+json": {Schema: schema}}
}

type answer[T any] struct{ Body T }

// handle adds a route that answers with JSON.
func handle[In, Out any](a *API, r route, call func(context.Context, access.Actor, *In) (Out, error)) {
	register(a, r, func(ctx context.Context, actor access.Actor, in *In) (*answer[Out], error) {
		out, err := call(ctx, actor, in)
		return &answer[Out]{out}, err
	})
}

// perform adds a route that answers 204.
func perform[In any](a *API, r route, call func(context.Context, access.Actor, *In) error) {
	register(a, r, func(ctx context.Context, actor access.Actor, in *In) (*struct{}, error) {
		return nil, call(ctx, actor, in)
	})
}

// Named names a domain or a campaign in a route.
type Named struct {
	Name string `path:"name"`
}

type (
	withBody      struct{ RawBody []byte }
	namedWithBody struct {
		Named
		RawBody []byte
	}
	namedPage struct {
		Named
		page.Request
	}
)

// accept adds a route that passes its JSON body straight to a use case.
func accept[Body, Out any](a *API, r route, call func(context.Context, access.Actor, Body) (Out, error)) {
	r.body = reflect.TypeFor[Body]()
	handle(a, r, func(ctx context.Context, actor access.Actor, in *withBody) (out Out, err error) {
		body, err := jsonbody.Decode[Body](in.RawBody)
		if err != nil {
			return out, err
		}
		return call(ctx, actor, body)
	})
}

// list adds a route that passes its paging straight to a use case.
func list[Item any](a *API, r route, call func(context.Context, access.Actor, page.Request) (page.Of[Item], error)) {
	handle(a, r, func(ctx context.Context, actor access.Actor, in *page.Request) (page.Of[Item], error) {
		return call(ctx, actor, *in)
	})
}

// patchWith returns an edit that applies a merge patch.
func patchWith[T any](patch []byte) func(*T) error {
	return func(value *T) (err error) {
		*value, err = jsonbody.Patch(*value, patch)
		return err
	}
}
