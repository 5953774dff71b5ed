package dashboard

import (
	"bytes"
	"context"
	"crypto/rand"
	"encoding/json"
	"io"
	"maps"
	"net/http"
	"net/url"
	"strings"

	"pipit/control/internal/transfer/uploads"
	"pipit/shared/ops"
)

// Once adds the page's own token to the address that a form posts to.
func (v *visit) Once(target string) string {
	if v.token == "" {
		v.token = rand.Text()
	}
	path, query, _ := strings.Cut(target, "?")
	parameters, _ := url.ParseQuery(query) // our own address
	return addressWith(path, parameters, "once", v.token)
}

// fromPage tells a page's form from a script's request, which has no token.
func (v *visit) fromPage() bool { return v.r.Method == http.MethodPost && v.Query("once") != "" }

// reply is an answer as it is kept.
type reply struct {
	Status int
	Header http.Header
	Body   []byte
}

// recorder keeps a copy of what it sends.
type recorder struct {
	http.ResponseWriter
	status int
	body   bytes.Buffer
}

func (r *recorder) Unwrap() http.ResponseWriter { return r.ResponseWriter }

func (r *recorder) WriteHeader(status int) {
	r.status = status
	r.ResponseWriter.WriteHeader(status)
}

func (r *recorder) Write(p []byte) (int, error) {
	r.body.Write(p)
	return r.ResponseWriter.Write(p)
}

// once gives a form that is sent again, from the same page and with the same values, the answer that it had.
// An upload is known by its token alone, which the scripts renew for each file.
func (d *Dashboard) once(handle handler) handler {
	return func(v *visit) error {
		if !v.fromPage() {
			return handle(v)
		}
		var failure error
		request := v.cookie(sessionCookie) + " " + v.r.URL.RequestURI() + " " + v.r.PostForm.Encode()
		// A second click drops the first request, whose work must still run to its end.
		v.ctx = context.WithoutCancel(v.ctx)
		earlier, err := d.Receipts.Once(v.ctx, request, func() []byte {
			sent := &recorder{ResponseWriter: v.w, status: http.StatusOK}
			v.w = sent
			failure = handle(v)
			if failure != nil || sent.status >= http.StatusBadRequest {
				return nil
			}
			answer, _ := json.Marshal(reply{sent.status, sent.Header(), sent.body.Bytes()}) // plain data
			return answer
		})
		switch {
		case err != nil:
			return err
		case earlier != nil:
			return v.repeat(earlier)
		}
		return failure
	}
}

func (v *visit) repeat(answer []byte) error {
	var earlier reply
	if err := json.Unmarshal(answer, &earlier); err != nil {
		return err
	}
	v.skipUpload()
	maps.Copy(v.w.Header(), earlier.Header)
	v.w.WriteHeader(earlier.Status)
	_, _ = v.w.Write(earlier.Body) // the browser may have left
	return nil
}

// skipUpload reads a file that is not wanted, since a browser takes no answer until it has sent all of it.
func (v *visit) skipUpload() {
	ops.AllowPauses(v.w, v.r, stallTimeout)
	_, _ = io.CopyN(io.Discard, v.r.Body, uploads.MaxBytes+maxFormBytes) // it ends sooner
}
