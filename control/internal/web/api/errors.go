package api

import (
	"errors"
	"net/http"
	"strings"

	"github.com/danielgtaylor/huma/v2"

	"pipit/control/internal/web/gate"
)

// huma's own errors take our form, and never repeat a value, which could be a password.
func init() {
	huma.NewError = func(status int, message string, causes ...error) huma.StatusError {
		var faults []gate.Fault
		for _, cause := range causes {
			if d, ok := errors.AsType[*huma.ErrorDetail](cause); ok {
				field := d.Location[strings.IndexByte(d.Location, '.')+1:]
				faults = append(faults, gate.Fault{Field: field, Message: d.Message})
			}
		}
		if status == http.StatusRequestEntityTooLarge {
			faults = []gate.Fault{gate.TooLarge}
		}
		if status == http.StatusRequestTimeout {
			faults = []gate.Fault{gate.TooSlow}
		}
		if message == "request body is required" {
			faults = []gate.Fault{{Field: "body", Message: "is required"}}
		}
		return gate.NewProblem(status, message, faults...)
	}
}

func failure(err error) error {
	headers := http.Header{}
	return huma.ErrorWithHeaders(gate.Explain(headers, err), headers)
}

// unrouted turns the router's plain 404 and 405 into problems.
type unrouted struct{ http.ResponseWriter }

func (u *unrouted) WriteHeader(status int) {
	gate.Refuse(u.ResponseWriter, gate.NewProblem(status, "the API has no such route; /openapi.json lists them"))
}

func (u *unrouted) Write(p []byte) (int, error) { return len(p), nil }
