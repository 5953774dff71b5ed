package problem

import (
	"errors"
	"fmt"
	"net/http"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Kind says what the caller can do about an error.
type Kind int

// The kinds of problem.
const (
	KindInvalid Kind = iota + 1
	KindUnauthenticated
	KindForbidden
	KindNotFound
	KindConflict
	KindUnavailable
	KindOutdated
)

// Error has a message that is safe to show.
type Error struct {
	Kind    Kind
	Field   string // the input at fault, if one is
	Message string
	Cause   error // for the log only
}

func (e *Error) Error() string {
	if e.Field == "" {
		return e.Message
	}
	return e.Field + ": " + e.Message
}

func (e *Error) Unwrap() error { return e.Cause }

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

// Invalid reports bad input.
func Invalid(field, format string, args ...any) error {
	return &Error{Kind: KindInvalid, Field: field, Message: fmt.Sprintf(format, args...)}
}

// Conflict reports input that clashes with what is stored.
func Conflict(field, format string, args ...any) error {
	return &Error{Kind: KindConflict, Field: field, Message: fmt.Sprintf(format, args...)}
}

// NotFound reports a thing that does not exist, or that the caller may not know of.
func NotFound(format string, args ...any) error {
	return &Error{Kind: KindNotFound, Message: fmt.Sprintf(format, args...)}
}

// Unauthenticated reports a caller who has not shown who they are.
func Unauthenticated(message string) error {
	return &Error{Kind: KindUnauthenticated, Message: message}
}

// Forbidden reports an action beyond the caller's rights.
func Forbidden(format string, args ...any) error {
	return &Error{Kind: KindForbidden, Message: fmt.Sprintf(format, args...)}
}

// Unavailable reports a failure that a later try may not meet.
func Unavailable(cause error, message string) error {
	return &Error{Kind: KindUnavailable, Message: message, Cause: cause}
}

// Is reports whether err is a problem of the given kind.
func Is(err error, kind Kind) bool {
	p, ok := errors.AsType[*Error](err)
	return ok && p.Kind == kind
}

// CheckText refuses text that is too long or has control characters.
func CheckText(field, text string, maxRunes int) error {
	if !utf8.ValidString(text) {
		return Invalid(field, "is not valid UTF-8")
	}
	if n := utf8.RuneCountInString(text); n > maxRunes {
		return Invalid(field, "has %d characters; the limit is %d", n, maxRunes)
	}
	if i := strings.IndexFunc(text, unicode.IsControl); i >= 0 {
		r, _ := utf8.DecodeRuneInString(text[i:])
		return Invalid(field, "contains the control character %U", r)
	}
	return nil
}

// CheckName refuses what cannot serve as a name in a list.
func CheckName(field, name string) error {
	if strings.TrimSpace(name) == "" {
		return Invalid(field, "is required")
	}
	return CheckText(field, name, 100)
}

// CheckRange refuses a number that is not from least to most.
func CheckRange(field string, n, least, most int64) error {
	if n < least || n > most {
		return Invalid(field, "must be from %d to %d, not %d", least, most, n)
	}
	return nil
}
