// Package download streams a long answer to a caller who may stall.
package download

import (
	"bufio"
	"io"
	"net/http"
	"time"

	"pipit/control/internal/plumbing/httperr"
)

// StallTimeout ends a stream whose other side has stopped.
const StallTimeout = 2 * time.Minute

// Send streams what write writes. A failure breaks the connection, so that half a file never looks whole.
func Send(w http.ResponseWriter, contentType string, write func(io.Writer) error) {
	w.Header().Set("Content-Type", contentType)
	out := bufio.NewWriterSize(deadlineWriter{w}, 64<<10)
	err := write(out)
	if err == nil {
		err = out.Flush()
	}
	if err != nil {
		httperr.Public(err) // logs it
		panic(http.ErrAbortHandler)
	}
}

// deadlineWriter gives each write its own deadline.
type deadlineWriter struct{ http.ResponseWriter }

func (w deadlineWriter) Write(p []byte) (int, error) {
	control := http.NewResponseController(w.ResponseWriter)
	_ = control.SetWriteDeadline(time.Now().Add(StallTimeout))
	defer func() { _ = control.SetWriteDeadline(time.Time{}) }()
	return w.ResponseWriter.Write(p)
}
