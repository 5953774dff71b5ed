package api

import (
	"context"
	"net/http"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humago"

	"pipit/control/internal/access"
	"pipit/control/internal/plumbing/etag"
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

// Each of these describes a route that needs its role.
var (
	viewer, editor  = needs(access.Viewer), needs(access.Editor)
	admin, operator = needs(access.Admin), needs(access.Operator)
)

func needs(role access.Role) func(pattern, id, summary string) route {
	return func(pattern, id, summary string) route {
		return route{pattern: pattern, id: id, role: role, summary: summary}
	}
}

func (r route) created() route                { r.status = http.StatusCreated; return r }
func (r route) accepted() route               { r.status = http.StatusAccepted; return r }
func (r route) streaming() route              { r.streams = true; return r }
func (r route) takes(body reflect.Type) route { r.body = body; return r }

type (
	useCase[In, Out any] = func(context.Context, access.Actor, In) (Out, error)
	content              = map[string]*huma.MediaType
	actorKey             struct{}
)

// creating are the routes that make links.
var creating = []string{"createLink", "createLinks", "shortenMessage"}

// register adds a route behind the gate. Out is a huma output.
func register[In, Out any](a *API, r route, call useCase[*In, *Out]) *huma.Operation {
	method, path, _ := strings.Cut(r.pattern, " ")
	isConditional, creates := slices.Contains(conditional, r.id), slices.Contains(creating, r.id)
	need := gate.Need{Role: r.role, Use: useOf(r.id)}
	rawBody, hasBody := reflect.TypeFor[In]().FieldByName("RawBody")
	huma.Register(a.huma, huma.Operation{
		OperationID: r.id, Method: method, Path: path, Summary: r.summary, DefaultStatus: r.status,
		MaxBodyBytes: gate.MaxBodyBytes,
		Description:  "Needs the role " + string(r.role) + ".",
		Extensions:   map[string]any{"x-role": r.role, "x-action": need.Use.Action, "x-narrows": need.Use.Narrows},
		Tags:         []string{strings.Split(path, "/")[2]},
		Parameters: []*huma.Param{{
			Name: "workspace_id", In: "query", Schema: &huma.Schema{Type: huma.TypeInteger},
			Description: "The operator acts in this workspace.",
		}},
		Middlewares: huma.Middlewares{func(ctx huma.Context, next func(huma.Context)) {
			began := time.Now()
			request, w := humago.Unwrap(ctx)
			pass := gate.Pass{Key: gate.Bearer(request), Need: need, Creates: creates}
			actor, err := a.gate.Admit(w.Header(), request, pass)
			if err == nil {
				err = a.checkQuery(ctx.Operation(), request.URL.RawQuery)
			}
			if err != nil {
				a.gate.Observe(r.id, gate.Refuse(w, err), began)
				return
			}
			ctx = huma.WithValue(ctx, actorKey{}, actor)
			if isConditional {
				ctx = huma.WithContext(ctx, etag.Require(ctx.Context(), ifMatch(request)))
			}
			next(ctx)
			a.gate.Observe(r.id, ctx.Status(), began)
		}},
	}, func(ctx context.Context, in *In) (*Out, error) {
		// huma lends these bytes to the next request once this one has ended, and queued work can outlive it.
		if hasBody {
			body := reflect.ValueOf(in).Elem().FieldByIndex(rawBody.Index)
			body.SetBytes(slices.Clone(body.Bytes()))
		}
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
	if isConditional {
		describeIfMatch(op)
	}
	if r.body != nil {
		op.RequestBody = &huma.RequestBody{Required: true, Content: content{"application/json": a.media(r.body)}}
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

func (a *API) media(t reflect.Type) *huma.MediaType {
	return &huma.MediaType{Schema: a.OpenAPI().Components.Schemas.Schema(t, true, "")}
}

func schemaOf[T any](a *API) *huma.Schema { return a.media(reflect.TypeFor[T]()).Schema }

// patchContent describes a merge patch: every field may be left out, or be null.
func (a *API) patchContent(t reflect.Type) content {
	schema := huma.SchemaFromType(a.OpenAPI().Components.Schemas, t)
	schema.Required = nil
	for name, property := range schema.Properties {
		property.Nullable = property.Type != ""
		if property.Ref != "" {
			schema.Properties[name] = &huma.Schema{AnyOf: []*huma.Schema{property, {Type: "null"}}}
		}
	}
	return content{"application/json": {Schema: schema}, "application/merge-patch+json": {Schema: schema}}
}
