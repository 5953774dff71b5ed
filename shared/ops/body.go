package ops

import (
	"context"
	"errors"
	"io"
	"net/http"
	"os"
	"sync"
	"time"
)

const (
	// readTimeout is the longest wait for a request's headers, for more of its body, or for a body that nobody reads.
	readTimeout = 10 * time.Second
	// timePerByte is the further waiting that a byte earns, so that a trickle cannot hold a connection either.
	timePerByte = 2 * time.Millisecond
)

// ErrSlowBody is the error of a read that has waited too long. It is a net.Error with a timeout.
var ErrSlowBody error = slowBodyError{}

type slowBodyError struct{}

func (slowBodyError) Timeout() bool   { return true }
func (slowBodyError) Temporary() bool { return false }

func (slowBodyError) Error() string {
	return "paused for longer than the limit of 10 seconds, or came at under 500 bytes a second"
}

// Body is a request's body under the limits on time.
type Body struct {
	io.ReadCloser
	connection *http.ResponseController
	http2      bool

	mu     sync.Mutex
	credit time.Duration // the waiting that is left
	pause  time.Duration // if set, what each read may take in place of the credit
	ended  error
}

type bodyKey struct{}

func limitBodies(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.ContentLength != 0 {
			body := newBody(w, r)
			// On a copy, since net/http looks at the original's body to decide whether to keep the connection.
			r = r.WithContext(context.WithValue(r.Context(), bodyKey{}, body))
			r.Body = body
		}
		next.ServeHTTP(w, r)
	})
}

func newBody(w http.ResponseWriter, r *http.Request) *Body {
	return &Body{
		ReadCloser: r.Body, connection: http.NewResponseController(w), http2: r.ProtoMajor == 2, credit: readTimeout,
	}
}

// AllowPauses lets a body come as slowly as it likes, with pauses of the given length. It is for the uploads and
// streams of callers who have been admitted.
func AllowPauses(w http.ResponseWriter, r *http.Request, pause time.Duration) *Body {
	body, limited := r.Context().Value(bodyKey{}).(*Body)
	if !limited {
		body = newBody(w, r)
	}
	body.pause = pause
	return body
}

func (b *Body) Read(p []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.ended != nil { // a deadline that is set after the end would cancel the request
		return 0, b.ended
	}
	began := time.Now()
	_ = b.connection.SetReadDeadline(began.Add(max(b.credit, b.pause))) // fails only if the caller has left
	b.mu.Unlock()
	n, err := b.ReadCloser.Read(p)
	b.mu.Lock()
	b.credit = min(readTimeout, b.credit-time.Since(began)+time.Duration(n)*timePerByte)
	if b.pause == 0 && errors.Is(err, os.ErrDeadlineExceeded) {
		err = ErrSlowBody
	}
	if err != nil {
		b.ended = err
	}
	// HTTP/2's deadline strikes between reads too. HTTP/1's must stay, for what the handler leaves unread.
	if b.http2 {
		_ = b.connection.SetReadDeadline(time.Time{})
	}
	return n, err
}

// Interrupt fails the read that is waiting and all later ones, unless the body has ended.
func (b *Body) Interrupt() {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.ended == nil {
		b.ended = os.ErrDeadlineExceeded
		_ = b.connection.SetReadDeadline(time.Now())
	}
}
