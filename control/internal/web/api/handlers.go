package api

import (
	"context"
	"reflect"

	"pipit/control/internal/access"
	"pipit/control/internal/plumbing/jsonbody"
	"pipit/control/internal/plumbing/page"
)

type answer[T any] struct{ Body T }

// statusAnswer is for a route that has two ways to succeed.
type statusAnswer[T any] struct {
	Status int
	Body   T
}

// handle adds a route that answers with JSON.
func handle[In, Out any](a *API, r route, call useCase[*In, Out]) {
	if reflect.TypeFor[Out]().Implements(reflect.TypeFor[tagged]()) {
		handleTagged(a, r, call)
		return
	}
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

// Numbered names a row in a route.
type Numbered struct {
	ID int64 `path:"id"`
}

func (n Named) key() string   { return n.Name }
func (n Numbered) key() int64 { return n.ID }

// withBody has a request's body unread, since jsonbody words its faults better than huma does.
type withBody struct{ RawBody []byte }

func (b withBody) raw() []byte { return b.RawBody }

type (
	namedWithBody struct {
		Named
		withBody
	}
	numberedWithBody struct {
		Numbered
		withBody
	}
	namedPage struct {
		Named
		page.Request
	}
)

// accept adds a route that passes its JSON body straight to a use case.
func accept[Body, Out any](a *API, r route, call useCase[Body, Out]) {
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
func list[Item any](a *API, r route, call useCase[page.Request, page.Of[Item]]) {
	handle(a, r, func(ctx context.Context, actor access.Actor, in *page.Request) (page.Of[Item], error) {
		return call(ctx, actor, *in)
	})
}

// listWhole adds a route for a list that is short enough to need no paging.
func listWhole[Item any](a *API, r route, call func(context.Context, access.Actor) ([]Item, error)) {
	handle(a, r, func(ctx context.Context, actor access.Actor, _ *struct{}) (page.Of[Item], error) {
		all, err := call(ctx, actor)
		return page.Whole(all), err
	})
}

// keyed is a path that names one thing.
type keyed[Key any] interface{ key() Key }

// at passes what a path names straight to a use case.
func at[In keyed[Key], Key, Out any](call useCase[Key, Out]) useCase[*In, Out] {
	return func(ctx context.Context, actor access.Actor, in *In) (Out, error) {
		return call(ctx, actor, (*in).key())
	}
}

// remove adds a route that deletes what its path names.
func remove[In keyed[Key], Key any](a *API, r route, call func(context.Context, access.Actor, Key) error) {
	perform(a, r, func(ctx context.Context, actor access.Actor, in *In) error { return call(ctx, actor, (*in).key()) })
}

// keyedWithBody is a request with a body, whose path names one thing.
type keyedWithBody[Key any] interface {
	keyed[Key]
	raw() []byte
}

// acceptAt is accept for a use case that also takes what the path names.
func acceptAt[In keyedWithBody[Key], Key, Body, Out any](
	a *API, r route, call func(context.Context, access.Actor, Key, Body) (Out, error),
) {
	r.body = reflect.TypeFor[Body]()
	handle(a, r, func(ctx context.Context, actor access.Actor, in *In) (out Out, err error) {
		body, err := jsonbody.Decode[Body]((*in).raw())
		if err != nil {
			return out, err
		}
		return call(ctx, actor, (*in).key(), body)
	})
}

// patchAt adds a route that applies a merge patch to the settings of what its path names.
func patchAt[In keyedWithBody[Key], Key, Settings, Out any](
	a *API, r route, update func(context.Context, access.Actor, Key, func(*Settings) error) (Out, error),
) {
	r.body = reflect.TypeFor[Settings]()
	handle(a, r, func(ctx context.Context, actor access.Actor, in *In) (Out, error) {
		return update(ctx, actor, (*in).key(), func(s *Settings) (err error) {
			*s, err = jsonbody.Patch(*s, (*in).raw())
			return err
		})
	})
}
