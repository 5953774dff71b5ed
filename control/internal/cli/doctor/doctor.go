package doctor

import (
	"context"
	"fmt"
	"time"

	"pipit/control/internal/cli/client"
)

// Config holds the flags of `pipit doctor`.
type Config struct {
	client.Flags
	BaseURL     string   `help:"Where visitors reach the edges. Taken from a link on the default domain unless set."`
	AllDomains  bool     `env:"-" help:"Visit every domain that has a link, not only the default one."`
	DatabaseURL string   `help:"Also check this Postgres."`
	RedisURL    string   `help:"Also check this Redis."`
	OpsURL      []string `env:"-" help:"Also check these: edges' --ops-listen and control's --internal-listen, as URLs."`
}

// Level says how bad a finding is.
type Level string

// The levels. Only Fail makes the command fail.
const (
	OK      Level = "ok"
	Skipped Level = "skipped"
	Warn    Level = "warn"
	Fail    Level = "fail"
)

// Finding is the result of one check.
type Finding struct {
	Level   Level  `json:"level"`
	Subject string `json:"subject"`
	Detail  string `json:"detail"`
	Advice  string `json:"mend,omitempty"`
}

// report collects the findings on one subject.
type report struct {
	subject  string
	findings []Finding
}

func (r *report) add(level Level, advice, format string, args ...any) {
	r.findings = append(r.findings, Finding{level, r.subject, fmt.Sprintf(format, args...), advice})
}

// otherwise says that all is well, if nothing else was found.
func (r *report) otherwise(format string, args ...any) {
	if len(r.findings) == 0 {
		r.add(OK, "", format, args...)
	}
}

const checkTimeout = 10 * time.Second

type checker struct {
	Config
	findings []Finding
}

// check gives each subject its own time, so that one that hangs hides no other.
func (e *checker) check(ctx context.Context, subject string, examine func(context.Context, *report)) {
	ctx, cancel := context.WithTimeout(ctx, checkTimeout)
	defer cancel()
	r := report{subject: subject}
	examine(ctx, &r)
	e.findings = append(e.findings, r.findings...)
}

// Examine runs every check that the flags allow.
func Examine(ctx context.Context, config Config) []Finding {
	e := &checker{Config: config}
	if e.Server == "" {
		e.check(ctx, "this machine", e.machine)
	}
	var api *client.Client
	e.check(ctx, "API", func(ctx context.Context, r *report) { api = e.api(ctx, r) })
	if api != nil {
		e.edges(ctx, api)
		e.domains(ctx, api)
	}
	e.check(ctx, "Postgres", e.postgres)
	e.check(ctx, "Redis", e.redis)
	for _, address := range e.OpsURL {
		e.check(ctx, address, func(ctx context.Context, r *report) { instance(ctx, r, address) })
	}
	return e.findings
}
