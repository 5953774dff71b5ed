package api

import (
	"context"
	"errors"
	"io"
	"net/http"
	"strconv"
	"time"

	"pipit/control/internal/access"
)

// What follows gives the adapters for other shorteners' APIs the same gate, limits and metrics as /v1.

// Call runs a use case for the holder of a key, if the gate admits them.
func Call[Out any](a *API, w http.ResponseWriter, r *http.Request, pass Pass, call func(context.Context, access.Actor) (Out, error)) (out Out, err error) {
	actor, err := a.gate.admit(w.Header(), r, pass)
	if err != nil {
		return out, err
	}
	ctx, cancel := context.WithTimeout(r.Context(), callTimeout)
	defer cancel()
	return call(ctx, actor)
}

// ReadBody reads a request's body, within the limits on size and time.
func ReadBody(w http.ResponseWriter, r *http.Request) ([]byte, error) {
	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, maxBodyBytes))
	if _, ok := errors.AsType[*http.MaxBytesError](err); ok {
		return nil, newProblem(http.StatusRequestEntityTooLarge, "", tooLarge)
	} else if err != nil {
		return nil, newProblem(http.StatusRequestTimeout, "", tooSlow)
	}
	return body, nil
}

// Begin sets the headers that every answer has.
func Begin(w http.ResponseWriter) {
	w.Header().Set("X-Content-Type-Options", "nosniff")
	w.Header().Set("Cache-Control", "no-store")
}

// Observe records how long an operation took.
func (a *API) Observe(operation string, status int, began time.Time) {
	a.durations.WithLabelValues(operation, strconv.Itoa(status)).Observe(time.Since(began).Seconds())
}
