package api

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"io"
	"net/http"
	"sync"
	"time"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humago"

	"pipit/control/internal/plumbing/problem"
	"pipit/control/internal/web/api/backlog"
	"pipit/control/internal/web/download"
	"pipit/control/internal/web/gate"
)

const maxRowBytes = 64 << 10

// streamLines answers NDJSON with NDJSON, which work writes to out. Its error breaks the connection.
func (a *API) streamLines(work func(ctx context.Context, lines *lineReader, out io.Writer) error) *huma.StreamResponse {
	return &huma.StreamResponse{Body: func(ctx huma.Context) {
		r, w := humago.Unwrap(ctx)
		control := http.NewResponseController(w)
		_ = control.EnableFullDuplex() // HTTP/2 is so already
		w.Header().Set("Content-Type", ndjson)
		w.Header().Set("X-Accel-Buffering", "no")

		// Many clients read nothing until they have sent everything, so results wait in a backlog.
		body, results := newBulkBody(w, r), backlog.New()
		var sending sync.WaitGroup
		sending.Go(func() {
			<-body.mayAnswer
			_ = results.Send(func(p []byte) error { // a failure reaches the job through its next write
				_, err := w.Write(p)
				return errors.Join(err, control.Flush())
			})
		})
		source := &keyedBody{body: body, authenticate: func() error {
			_, err := a.Access.Authenticate(r.Context(), gate.Bearer(r))
			return err
		}}
		lines := &lineReader{in: bufio.NewReaderSize(source, maxRowBytes+2), source: source, interrupt: body.interrupt}
		err := work(r.Context(), lines, results)
		body.close()
		results.Close(func() { _ = control.SetWriteDeadline(time.Now().Add(download.StallTimeout)) })
		sending.Wait()
		_ = control.SetWriteDeadline(time.Time{})
		if err != nil {
			panic(http.ErrAbortHandler)
		}
	}}
}

// keyedBody checks the request's key again as each piece of the body is read, since a stream can outlast its key.
type keyedBody struct {
	body         io.Reader
	authenticate func() error
	refusal      error
}

func (b *keyedBody) Read(p []byte) (int, error) {
	n, err := b.body.Read(p)
	if n > 0 && b.refusal == nil {
		b.refusal = b.authenticate()
	}
	return n, err
}

// lineReader reads NDJSON. Blank lines count as lines, and are no rows.
type lineReader struct {
	in        *bufio.Reader
	source    *keyedBody
	interrupt func() // makes a waiting next return
	count     int
	refused   bool
}

// line is valid until the next is read. err is why it is refused.
type line struct {
	number int
	bytes  []byte
	err    error
}

// next ends with the first line that was read after the key had stopped working, and refuses that line.
func (r *lineReader) next() (line, error) {
	if r.refused {
		return line{}, io.EOF
	}
	l, err := r.read()
	if r.source.refusal != nil {
		l.err, r.refused = r.source.refusal, true
	}
	return l, err
}

func (r *lineReader) read() (line, error) {
	for {
		text, err := r.in.ReadSlice('\n')
		r.count++
		tooLong := len(bytes.TrimRight(text, "\r\n")) > maxRowBytes
		for errors.Is(err, bufio.ErrBufferFull) {
			_, err = r.in.ReadSlice('\n')
			tooLong = true
		}
		l := line{number: r.count, bytes: text}
		switch {
		case err != nil && !errors.Is(err, io.EOF):
			return l, err
		case tooLong:
			l.err = problem.Invalid("row", "is larger than the limit of 64 KiB")
			return l, nil
		case len(bytes.TrimSpace(text)) > 0:
			return l, nil
		case err != nil:
			return l, err
		}
	}
}

// writeLines writes count lines of NDJSON at once.
func writeLines(w io.Writer, count int, line func(i int) any) error {
	var text bytes.Buffer
	out := gate.NewEncoder(&text)
	for i := range count {
		if err := out.Encode(line(i)); err != nil {
			return err
		}
	}
	_, err := w.Write(text.Bytes())
	return err
}

// lineProblems words the errors of successive lines. An outage is logged once, not for each line.
type lineProblems struct {
	last    error
	problem *gate.Problem
}

func (l *lineProblems) of(err error) *gate.Problem {
	if !errors.Is(err, l.last) {
		l.last, l.problem = err, gate.ProblemOf(err)
	}
	return l.problem
}

// linesOf describes a body of NDJSON. A schema is of the whole body: given a row's, a generated client would send
// one object that it cannot encode.
func linesOf[Row any](a *API, description string) *huma.RequestBody {
	return &huma.RequestBody{Required: true, Content: content{ndjson: {Schema: &huma.Schema{
		Type: huma.TypeString, Description: description, Extensions: map[string]any{"x-line": schemaOf[Row](a)},
	}}}}
}
