// Package uplink calls control's internal routes, on whichever instance answers.
package uplink

import (
	"bytes"
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"net/http"
	"net/url"
	"strings"
	"sync/atomic"
	"syscall"
	"time"

	"pipit/shared/breaker"
)

// Client is safe for concurrent use.
type Client struct {
	token     string
	http      *http.Client
	instances []instance
	preferred atomic.Int64
}

type instance struct {
	base    string
	breaker *breaker.Breaker
}

// New checks the addresses. name says what they are, in the log.
func New(name string, addresses []string, token string) (*Client, error) {
	if len(addresses) == 0 {
		return nil, errors.New("needs an address such as http://127.0.0.1:8082")
	}
	c := &Client{token: token, http: &http.Client{Transport: &http.Transport{
		DialContext:         (&net.Dialer{Timeout: time.Second}).DialContext,
		TLSHandshakeTimeout: 5 * time.Second,
		MaxIdleConnsPerHost: 64, IdleConnTimeout: time.Minute, DisableCompression: true,
	}}}
	for _, address := range addresses {
		u, err := url.Parse(address)
		if err != nil || u.Host == "" || u.User != nil || u.Scheme != "http" && u.Scheme != "https" {
			return nil, errors.New("must be one or more addresses such as http://127.0.0.1:8082")
		}
		c.instances = append(c.instances,
			instance{strings.TrimSuffix(address, "/"), breaker.New(name + " at " + u.Host)})
	}
	c.preferred.Store(rand.Int64N(int64(len(addresses)))) // edges spread over the instances
	return c, nil
}

// WithOwnBreakers returns a client of the same instances whose failures are counted by themselves.
func (c *Client) WithOwnBreakers(name string) *Client {
	other := &Client{token: c.token, http: c.http}
	for _, in := range c.instances {
		other.instances = append(other.instances, instance{in.base, breaker.New(name + " at " + in.base)})
	}
	other.preferred.Store(c.preferred.Load())
	return other
}

// Trust replaces the system's authorities. Call it before the first request.
func (c *Client) Trust(authorities *x509.CertPool) {
	c.http.Transport.(*http.Transport).TLSClientConfig = &tls.Config{RootCAs: authorities}
}

// Refusal is an answer that another try would get too.
type Refusal struct {
	Status  int
	Message string
}

func (r *Refusal) Error() string { return fmt.Sprintf("control answered %d: %s", r.Status, r.Message) }

// Refused reports whether err is a refusal with the given status.
func Refused(err error, status int) bool {
	r, ok := errors.AsType[*Refusal](err)
	return ok && r.Status == status
}

// Call is one request.
type Call struct {
	Path string // with its query
	Body []byte // nil for a GET
	// Timeout is how long each instance may take to begin its answer, and to go on with it.
	Timeout time.Duration
	// Once keeps a request that may have arrived from being sent again.
	Once bool
}

// Open returns the body of an answer, which the caller closes.
func (c *Client) Open(ctx context.Context, call Call) (body io.ReadCloser, err error) {
	first := c.preferred.Load()
	for n := range int64(len(c.instances)) {
		i := (first + n) % int64(len(c.instances))
		var sent bool
		body, sent, err = c.openAt(ctx, &c.instances[i], call)
		if isFinal(err) {
			return nil, err
		}
		if err == nil {
			c.preferred.Store(i)
		}
		if err == nil || call.Once && sent || ctx.Err() != nil {
			break
		}
	}
	return body, err
}

// openAt asks one instance, unless its breaker is open. It reports whether the request may have arrived.
func (c *Client) openAt(ctx context.Context, in *instance, call Call) (body io.ReadCloser, sent bool, err error) {
	failure := in.breaker.Do(func() error {
		body, err = c.open(ctx, in.base, call)
		dial, _ := errors.AsType[*net.OpError](err)
		sent = dial == nil || dial.Op != "dial"
		// A closed port fails at once anyway, and a breaker would go on refusing after the instance is back.
		if isFinal(err) || errors.Is(err, syscall.ECONNREFUSED) {
			return nil
		}
		return err
	})
	return body, sent, cmp.Or(err, failure)
}

// isFinal reports an answer that every instance would give.
func isFinal(err error) bool {
	r, ok := errors.AsType[*Refusal](err)
	return ok && r.Status < http.StatusInternalServerError && r.Status != http.StatusUnauthorized
}

var errSilent = errors.New("control did not answer in time")

func (c *Client) open(ctx context.Context, base string, call Call) (io.ReadCloser, error) {
	method := http.MethodGet
	if call.Body != nil {
		method = http.MethodPost
	}
	ctx, cancel := context.WithCancelCause(ctx)
	timer := time.AfterFunc(call.Timeout, func() { cancel(errSilent) })
	answer := &watched{timeout: call.Timeout, timer: timer, cancel: cancel}
	request, err := http.NewRequestWithContext(ctx, method, base+call.Path, bytes.NewReader(call.Body))
	if err != nil {
		return nil, errors.Join(err, answer.Close())
	}
	request.Header.Set("Authorization", "Bearer "+c.token)
	if !call.Once {
		request.Header["Idempotency-Key"] = nil // lets net/http retry on a connection that control has closed
	}
	response, err := c.http.Do(request) //nolint:bodyclose // answer closes it
	if err != nil {
		return nil, errors.Join(err, answer.Close())
	}
	answer.body = response.Body
	if response.StatusCode < http.StatusMultipleChoices {
		return answer, nil
	}
	message, _ := io.ReadAll(io.LimitReader(answer, 500))
	_ = answer.Close()
	return nil, &Refusal{response.StatusCode, strings.TrimSpace(string(message))}
}

// watched ends an answer that has gone silent.
type watched struct {
	body    io.ReadCloser
	timeout time.Duration
	timer   *time.Timer
	cancel  context.CancelCauseFunc
}

func (w *watched) Read(p []byte) (int, error) {
	w.timer.Reset(w.timeout)
	defer w.timer.Stop()
	return w.body.Read(p)
}

func (w *watched) Close() (err error) {
	w.timer.Stop()
	if w.body != nil {
		err = w.body.Close()
	}
	w.cancel(nil)
	return err
}

// Fetch returns a whole answer.
func (c *Client) Fetch(ctx context.Context, call Call) ([]byte, error) {
	body, err := c.Open(ctx, call)
	if err != nil {
		return nil, err
	}
	defer func() { _ = body.Close() }()
	return io.ReadAll(body)
}

// Post sends a message as JSON, at most once, and returns the answer.
func Post[Message any](ctx context.Context, c *Client, path string, message *Message) ([]byte, error) {
	body, err := json.Marshal(message)
	if err != nil {
		return nil, err
	}
	return c.Fetch(ctx, Call{Path: path, Body: body, Timeout: 6 * time.Second, Once: true})
}
