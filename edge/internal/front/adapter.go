package front

import (
	"io"
	"math/rand/v2"
	"net/http"
	"net/netip"
	"sync"
	"time"

	"github.com/valyala/fasthttp"

	"pipit/edge/internal/redirect"
)

var contexts = sync.Pool{New: func() any {
	ctx := new(fasthttp.RequestCtx)
	ctx.Init(new(fasthttp.Request), nil, debugLog{})
	return ctx
}}

// adapt answers a request of HTTP/2 or HTTP/3, whose servers speak in net/http's types.
func (s *Server) adapt(w http.ResponseWriter, r *http.Request) {
	ctx := contexts.Get().(*fasthttp.RequestCtx)
	defer func() {
		ctx.Request.Reset()
		ctx.Response.Reset()
		contexts.Put(ctx)
	}()
	ctx.Response.Header.SetNoDefaultContentType(true)

	if err := s.copyRequest(&ctx.Request, w, r); err != nil {
		refuse(ctx, err)
	} else {
		remote, _ := netip.ParseAddrPort(r.RemoteAddr) // the server has set it
		s.Answer(ctx, redirect.Peer{Addr: remote.Addr().Unmap().WithZone(""), Lane: rand.Uint32(), Secure: true})
	}

	for name, value := range ctx.Response.Header.All() {
		w.Header().Add(string(name), string(value))
	}
	w.WriteHeader(ctx.Response.StatusCode())
	_, _ = w.Write(ctx.Response.Body()) // the visitor may have left
}

func (s *Server) copyRequest(into *fasthttp.Request, w http.ResponseWriter, r *http.Request) error {
	into.Header.SetMethod(r.Method)
	into.Header.SetRequestURI(r.RequestURI)
	for name, values := range r.Header {
		for _, value := range values {
			into.Header.Add(name, value)
		}
	}
	into.Header.SetHost(r.Host)
	if err := into.URI().Parse(into.Header.Host(), into.Header.RequestURI()); err != nil || r.ContentLength == 0 {
		return err
	}
	_ = http.NewResponseController(w).SetReadDeadline(time.Now().Add(s.RequestTimeout)) // both servers support it
	body, err := io.ReadAll(io.LimitReader(r.Body, maxBodyBytes+1))
	if len(body) > maxBodyBytes {
		return fasthttp.ErrBodyTooLarge
	}
	into.SetBodyRaw(body)
	return err
}
