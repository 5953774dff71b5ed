package stack

import (
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httputil"
	"net/url"
	"time"
)

// reach returns the address by which an edge calls a control instance.
func (s *Stack) reach(edge int, control string) (string, error) {
	if s.Route != nil {
		return s.Route(edge, control)
	}
	target, err := url.Parse(control)
	if s.Intercept == nil || err != nil {
		return control, err
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return "", err
	}
	proxy := httputil.NewSingleHostReverseProxy(target)
	proxy.FlushInterval, proxy.ErrorLog = -1, log.New(io.Discard, "", 0)
	server := &http.Server{Handler: s.Intercept(edge, proxy), ReadHeaderTimeout: time.Minute, ErrorLog: proxy.ErrorLog}
	s.proxies = append(s.proxies, server)
	go func() { _ = server.Serve(listener) }()
	return "http://" + listener.Addr().String(), nil
}
