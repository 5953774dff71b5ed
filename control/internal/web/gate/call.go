package gate

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"strconv"
	"strings"
	"time"

	"pipit/control/internal/access"
)

// The limits of every request that does not stream.
const (
	MaxBodyBytes = 1 << 20
	Timeout      = 30 * time.Second
)

// Call runs a use case for the holder of a key, if the gate admits them.
func Call[Out any](g *Gate, w http.ResponseWriter, r *http.Request, key string, need Need,
	call func(context.Context, access.Actor) (Out, error)) (out Out, err error) {
	actor, err := g.Admit(w.Header(), r, Pass{key, need, need == Creating})
	if err != nil {
		return out, err
	}
	ctx, cancel := context.WithTimeout(r.Context(), Timeout)
	defer cancel()
	return call(ctx, actor)
}

// ReadBody reads a request's body, within the limits on size and time.
func ReadBody(w http.ResponseWriter, r *http.Request) ([]byte, error) {
	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, MaxBodyBytes))
	if _, ok := errors.AsType[*http.MaxBytesError](err); ok {
		return nil, NewProblem(http.StatusRequestEntityTooLarge, "", TooLarge)
	} else if err != nil {
		return nil, NewProblem(http.StatusRequestTimeout, "", TooSlow)
	}
	return body, nil
}

// Begin sets the headers that every answer has.
func Begin(w http.ResponseWriter) {
	w.Header().Set("X-Content-Type-Options", "nosniff")
	w.Header().Set("Cache-Control", "no-store")
}

// NewEncoder writes JSON, and leaves a URL's & as it is.
func NewEncoder(w io.Writer) *json.Encoder {
	encoder := json.NewEncoder(w)
	encoder.SetEscapeHTML(false)
	return encoder
}

// Observe records how long an operation took.
func (g *Gate) Observe(operation string, status int, began time.Time) {
	g.durations.WithLabelValues(operation, strconv.Itoa(status)).Observe(time.Since(began).Seconds())
}

// Bearer returns the key in a request's Authorization header.
func Bearer(r *http.Request) string {
	if scheme, key, _ := strings.Cut(r.Header.Get("Authorization"), " "); strings.EqualFold(scheme, "Bearer") {
		return strings.TrimSpace(key)
	}
	return ""
}
