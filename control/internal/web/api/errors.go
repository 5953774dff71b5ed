package api

import (
	"errors"
	"net/http"
	"strings"

	"github.com/danielgtaylor/huma/v2"

	"pipit/control/internal/services"
	"pipit/shared/ops"
)

// Problem is an error in the form of RFC 9457.
type Problem struct {
	Type   string  `json:"type" example:"about:blank"`
	Title  string  `json:"title"`
	Status int     `json:"status"`
	Detail string  `json:"detail" doc:"The field and the cause, in a sentence."`
	Errors []Fault `json:"errors,omitempty"`
}

// Fault is one wrong input.
type Fault struct {
	Field   string `json:"field"`
	Message string `json:"message"`
}

func (p *Problem) Error() string { return p.Detail }

// GetStatus and ContentType are how huma sends it.
func (p *Problem) GetStatus() int { return p.Status }

// ContentType names the format.
func (p *Problem) ContentType(string) string { return "application/problem+json" }

func newProblem(status int, detail string, faults ...Fault) *Problem {
	if len(faults) > 0 {
		sentences := make([]string, len(faults))
		for i, f := range faults {
			sentences[i] = f.Field + ": " + f.Message
		}
		detail = strings.Join(sentences, "; ")
	}
	return &Problem{"about:blank", http.StatusText(status), status, detail, faults}
}

var (
	tooLarge = Fault{"body", "is larger than the limit of 1 MiB"}
	tooSlow  = Fault{"body", ops.ErrSlowBody.Error()}
)

// huma's own errors take our form, and never repeat a value, which could be a password.
func init() {
	huma.NewError = func(status int, message string, causes ...error) huma.StatusError {
		var faults []Fault
		for _, cause := range causes {
			if d, ok := errors.AsType[*huma.ErrorDetail](cause); ok {
				faults = append(faults, Fault{d.Location[strings.IndexByte(d.Location, '.')+1:], d.Message})
			}
		}
		if status == http.StatusRequestEntityTooLarge {
			faults = []Fault{tooLarge}
		}
		if status == http.StatusRequestTimeout {
			faults = []Fault{tooSlow}
		}
		if message == "request body is required" {
			faults = []Fault{{"body", "is required"}}
		}
		return newProblem(status, message, faults...)
	}
}

func problemOf(err error) *Problem {
	if p, ok := errors.AsType[*Problem](err); ok {
		return p
	}
	status, field, message := services.Public(err)
	if field == "" {
		return newProblem(status, message)
	}
	return newProblem(status, "", Fault{field, message})
}

// Explain returns what a caller may know of an error, and sets the headers that go with it.
func Explain(answer http.Header, err error) *Problem {
	p := problemOf(err)
	if p.Status == http.StatusServiceUnavailable {
		answer.Set("Retry-After", "1")
	}
	return p
}

func failure(err error) error {
	headers := http.Header{}
	return huma.ErrorWithHeaders(Explain(headers, err), headers)
}

func refuse(ctx huma.Context, p *Problem) {
	if p.Status == http.StatusUnauthorized {
		ctx.SetHeader("WWW-Authenticate", "Bearer")
	}
	ctx.SetHeader("Content-Type", p.ContentType(""))
	ctx.SetStatus(p.Status)
	_ = newEncoder(ctx.BodyWriter()).Encode(p) // the caller may have left
}

// unrouted turns the router's plain 404 and 405 into problems.
type unrouted struct{ http.ResponseWriter }

func (u *unrouted) WriteHeader(status int) {
	u.Header().Set("Content-Type", "application/problem+json")
	u.ResponseWriter.WriteHeader(status)
	_ = newEncoder(u.ResponseWriter).Encode(newProblem(status, "the API has no such route; /openapi.json lists them"))
}

func (u *unrouted) Write(p []byte) (int, error) { return len(p), nil }
