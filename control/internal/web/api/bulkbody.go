package api

import (
	"errors"
	"io"
	"log/slog"
	"net/http"
	"sync"
	"time"

	"pipit/control/internal/web/api/backlog"
	"pipit/control/internal/web/download"
	"pipit/shared/ops"
)

// senderPause is how long a body of known length may pause before its sender is taken to be waiting for results.
const senderPause = 5 * time.Second

// bulkBody is the body of a bulk request, and says when the answer may begin.
//
// nginx stops sending a body once the answer has begun, and always states the body's length. So a body of known
// length is taken in as fast as it comes, and the answer waits for its end. One sent in chunks is a stream.
type bulkBody struct {
	io.Reader
	// interrupt makes a waiting Read return.
	interrupt func()
	mayAnswer chan struct{}
	copying   sync.WaitGroup
}

func newBulkBody(w http.ResponseWriter, r *http.Request) *bulkBody {
	source := ops.AllowPauses(w, r, download.StallTimeout)
	b := &bulkBody{Reader: source, interrupt: source.Interrupt, mayAnswer: make(chan struct{})}
	allowAnswer := sync.OnceFunc(func() { close(b.mayAnswer) })
	if r.ContentLength <= 0 || r.ContentLength > backlog.MaxBytes {
		allowAnswer()
		return b
	}
	ahead := backlog.New()
	out, in := io.Pipe()
	b.Reader = out
	b.interrupt = func() {
		source.Interrupt()
		_ = out.Close()
	}
	copied := make(chan error, 1)
	b.copying.Go(func() {
		_, err := io.Copy(ahead, pauseWatcher{source, allowAnswer})
		copied <- err
		ahead.Close(func() {})
		allowAnswer()
	})
	b.copying.Go(func() {
		err := ahead.Send(func(p []byte) error {
			_, err := in.Write(p)
			return err
		})
		if err == nil {
			err = <-copied
		} else if !errors.Is(err, io.ErrClosedPipe) {
			slog.Error("cannot keep the body of a bulk request in TMPDIR", "error", err)
		}
		_ = in.CloseWithError(err)
	})
	return b
}

// close drops what is unread, and lets the answer begin.
func (b *bulkBody) close() {
	b.interrupt()
	b.copying.Wait()
}

// pauseWatcher calls paused when a read has waited for senderPause.
type pauseWatcher struct {
	source io.Reader
	paused func()
}

func (w pauseWatcher) Read(p []byte) (int, error) {
	defer time.AfterFunc(senderPause, w.paused).Stop()
	return w.source.Read(p)
}
