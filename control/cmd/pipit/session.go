package main

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"slices"

	pipit "pipit/control/client"
	"pipit/control/internal/cli/client"
	"pipit/control/internal/cli/display"
	"pipit/control/internal/transfer/disk"
)

// remote makes a command, and those below it, a client of the API.
type remote struct{ client.Flags }

// ProvideSession is how kong gets the session that a Run method asks for.
func (r *remote) ProvideSession() (*session, error) {
	c, err := r.Client()
	return &session{c, r.JSON}, err
}

// session is one command's client of the API, and the form of its output.
type session struct {
	api  *client.Client
	json bool
}

// request is a call without its body.
type request struct {
	method, path string
	query        url.Values
}

// at makes a GET of a path from /v1 on.
func at(segments ...string) request {
	return request{http.MethodGet, pipit.Path(segments...), url.Values{}}
}

func (r request) post() request   { return request{http.MethodPost, r.path, r.query} }
func (r request) put() request    { return request{http.MethodPut, r.path, r.query} }
func (r request) patch() request  { return request{http.MethodPatch, r.path, r.query} }
func (r request) delete() request { return request{http.MethodDelete, r.path, r.query} }

// with adds parameters, as pairs of name and value. Empty ones are not sent.
func (r request) with(pairs ...string) request {
	for pair := range slices.Chunk(pairs, 2) {
		r.query.Set(pair[0], pair[1])
	}
	return r
}

var noBody *struct{}

func call[Out, In any](ctx context.Context, s *session, r request, body *In) (Out, error) {
	return pipit.Call[Out](ctx, s.api.Client, r.method, r.path, r.query, body)
}

// show makes a call and prints its answer: as JSON, or as the rows that describe it.
func show[Out, In any](ctx context.Context, s *session, r request, body *In, describe func(Out) [][]string) error {
	answer, err := call[Out](ctx, s, r, body)
	if err != nil {
		return err
	}
	return present(s, answer, describe)
}

func present[T any](s *session, value T, describe func(T) [][]string) error {
	if !s.json {
		return display.Table(os.Stdout, describe(value))
	}
	text, err := display.JSON(value)
	if err == nil {
		_, err = fmt.Println(text)
	}
	return err
}

// edit makes a PATCH of the flags that are given and the fields to unset, and shows the result.
func edit[Out, Flags any](
	ctx context.Context, s *session, r request, set Flags, unset []string, describe func(Out) [][]string,
) error {
	patch, err := mergePatch(set, unset)
	if err != nil {
		return err
	}
	return show(ctx, s, r.patch(), &patch, describe)
}

// remove makes a DELETE, and says what it did.
func remove(ctx context.Context, s *session, r request, verb, subject string) error {
	if _, err := call[struct{}](ctx, s, r.delete(), noBody); err != nil {
		return err
	}
	return present(s, map[string]string{verb: subject}, saying[map[string]string](verb+" "+subject))
}

// saying describes any answer by one text.
func saying[T any](text string) func(T) [][]string { return func(T) [][]string { return line(text) } }

func line(text string) [][]string { return [][]string{{text}} }

// fields makes rows from pairs of label and value, without the empty values.
func fields(pairs ...string) [][]string {
	return slices.DeleteFunc(slices.Collect(slices.Chunk(pairs, 2)), func(pair []string) bool { return pair[1] == "" })
}

// send makes a call whose body is a file, and returns the answer for the caller to close.
func (s *session) send(ctx context.Context, r request, contentType string, file io.Reader) (io.ReadCloser, error) {
	prepared, err := s.api.NewRequest(ctx, r.method, r.path, r.query, file)
	if err != nil {
		return nil, err
	}
	prepared.Header.Set("Content-Type", contentType)
	return s.api.Do(prepared)
}

// download saves an answer to a file, which appears only when it is whole. "-" is standard output.
func download(ctx context.Context, s *session, r request, path string) error {
	return exchange(ctx, s, r, http.NoBody, path)
}

// exchange is download for a request that sends a file.
func exchange(ctx context.Context, s *session, r request, file io.Reader, path string) error {
	body, err := s.send(ctx, r, "application/octet-stream", file)
	if err != nil {
		return err
	}
	defer body.Close()
	out := &disk.Output{Path: path}
	defer out.Discard()
	if err := out.Open(); err != nil {
		return err
	}
	size, err := io.Copy(out, body)
	if err != nil {
		return fmt.Errorf("the download broke off: %w", err)
	}
	if err := out.Keep(); err != nil || out.Is("-") {
		return err
	}
	type saved struct {
		File  string `json:"file"`
		Bytes int64  `json:"bytes"`
	}
	return present(s, saved{path, size}, saying[saved]("wrote "+path))
}
