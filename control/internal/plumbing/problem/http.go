package problem

import "net/http"

// Status returns the HTTP status of a problem.
func (e *Error) Status() int {
	return map[Kind]int{
		KindInvalid:         http.StatusUnprocessableEntity,
		KindUnauthenticated: http.StatusUnauthorized,
		KindForbidden:       http.StatusForbidden,
		KindNotFound:        http.StatusNotFound,
		KindConflict:        http.StatusConflict,
		KindOutdated:        http.StatusPreconditionFailed,
		KindUnavailable:     http.StatusServiceUnavailable,
	}[e.Kind]
}
