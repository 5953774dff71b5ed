package front

import (
	"bytes"
	"errors"
	"math"

	"github.com/valyala/fasthttp"

	"pipit/edge/internal/redirect"
	"pipit/shared/ops"
)

const maxBodyBytes = 16 << 10

const (
	headersTooLarge = "The request's line and headers are larger than the limit of 32 KiB.\n"
	bodyTooLarge    = "The request's body is larger than the limit of 16 KiB.\n"
	notHTTP         = "The request is not valid HTTP.\n"
)

// TooManyConnections is sent to a plain connection that Admit refuses. One that expects TLS is just closed,
// since any answer would need a handshake.
const TooManyConnections = "HTTP/1.1 503 Service Unavailable\r\nRetry-After: 1\r\nContent-Length: 0\r\n" +
	"Connection: close\r\n\r\n"

// NewHTTP1 returns fasthttp with the edge's limits of size. Timeouts are the caller's.
func NewHTTP1(handler fasthttp.RequestHandler) *fasthttp.Server {
	return &fasthttp.Server{
		Handler: handler, ErrorHandler: refuse, Logger: debugLog{},
		Concurrency:    math.MaxInt32, // Admit is the limit
		ReadBufferSize: ops.MaxHeaderBytes, MaxRequestBodySize: maxBodyBytes,
		LazyRequestTime: true, NoDefaultServerHeader: true, NoDefaultContentType: true,
		DisablePreParseMultipartForm: true, SecureErrorLogMessage: true, CloseOnShutdown: true,
	}
}

func refuse(ctx *fasthttp.RequestCtx, err error) {
	_, tooLong := errors.AsType[*fasthttp.ErrSmallBuffer](err)
	switch {
	case tooLong:
		ctx.Error(headersTooLarge, fasthttp.StatusRequestHeaderFieldsTooLarge)
	case errors.Is(err, fasthttp.ErrBodyTooLarge):
		ctx.Error(bodyTooLarge, fasthttp.StatusRequestEntityTooLarge)
	default:
		ctx.Error(notHTTP, fasthttp.StatusBadRequest)
	}
	ctx.SetContentType("text/plain; charset=utf-8")
}

// Answer runs the handler, and adds what the transport has to say.
func (s *Server) Answer(ctx *fasthttp.RequestCtx, peer redirect.Peer) {
	s.handler(ctx, peer)
	if peer.Secure && s.OffersHTTP3 {
		ctx.Response.Header.SetBytesV("Alt-Svc", AppendAltSvc(nil, ctx.URI().Host()))
	}
}

// AppendAltSvc appends the value of Alt-Svc. It names the port that the visitor asked for,
// which behind a port mapping is not the one that the edge listens on.
func AppendAltSvc(dst, host []byte) []byte {
	dst = append(dst, `h3=":`...)
	colon := bytes.LastIndexByte(host, ':')
	if colon > bytes.LastIndexByte(host, ']') && colon < len(host)-1 {
		dst = append(dst, host[colon+1:]...)
	} else {
		dst = append(dst, "443"...)
	}
	return append(dst, `"; ma=86400`...)
}
