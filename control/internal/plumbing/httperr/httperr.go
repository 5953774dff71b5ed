package httperr

import (
	"context"
	"errors"
	"log/slog"
	"net/http"
	"sync/atomic"
	"time"

	"pipit/control/internal/plumbing/problem"
	"pipit/control/internal/postgres"
)

// outageLogged is the second of the last line about an outage, so that not every request adds one.
var outageLogged atomic.Int64

// Public turns any error of a use case into what its caller may see, and logs the rest.
func Public(err error) (status int, field, message string) {
	if p, ok := errors.AsType[*problem.Error](err); ok {
		if p.Cause != nil {
			slog.Warn(p.Message, "error", p.Cause)
		}
		return p.Status(), p.Field, p.Message
	}
	if postgres.IsOutage(err) {
		if now := time.Now().Unix(); !errors.Is(err, context.Canceled) && outageLogged.Swap(now) != now {
			slog.Warn(postgres.Outage(err), "error", err)
		}
		return http.StatusServiceUnavailable, "", postgres.Outage(err) + "; try again"
	}
	slog.Error("a request failed", "error", err)
	return http.StatusInternalServerError, "", "something went wrong on our side; the log has the cause"
}
