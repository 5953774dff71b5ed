package gate

import (
	"errors"
	"net/http"
	"strings"

	"pipit/control/internal/plumbing/httperr"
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

// NewProblem takes its detail from the faults, if there are any.
func NewProblem(status int, detail string, faults ...Fault) *Problem {
	if len(faults) > 0 {
		sentences := make([]string, len(faults))
		for i, f := range faults {
			sentences[i] = f.Field + ": " + f.Message
		}
		detail = strings.Join(sentences, "; ")
	}
	return &Problem{"about:blank", http.StatusText(status), status, detail, faults}
}

// The faults of a body that cannot be read.
var (
	TooLarge = Fault{"body", "is larger than the limit of 1 MiB"}
	TooSlow  = Fault{"body", ops.ErrSlowBody.Error()}
)

// ProblemOf returns what a caller may know of an error.
func ProblemOf(err error) *Problem {
	if p, ok := errors.AsType[*Problem](err); ok {
		return p
	}
	status, field, message := httperr.Public(err)
	if field == "" {
		return NewProblem(status, message)
	}
	return NewProblem(status, "", Fault{field, message})
}

// Explain is ProblemOf, and sets the headers that go with the problem.
func Explain(answer http.Header, err error) *Problem {
	p := ProblemOf(err)
	if p.Status == http.StatusServiceUnavailable {
		answer.Set("Retry-After", "1")
	}
	return p
}

// Refuse answers with an error as a problem, and returns its status.
func Refuse(w http.ResponseWriter, err error) int {
	p := Explain(w.Header(), err)
	if p.Status == http.StatusUnauthorized {
		w.Header().Set("WWW-Authenticate", "Bearer")
	}
	w.Header().Set("Content-Type", p.ContentType(""))
	w.WriteHeader(p.Status)
	_ = NewEncoder(w).Encode(p) // the caller may have left
	return p.Status
}
