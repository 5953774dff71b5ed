package webhooks

import (
	"bytes"
	"context"
	"crypto/tls"
	"errors"
	"io"
	"math/rand/v2"
	"net"
	"net/http"
	"strconv"
	"strings"
	"syscall"
	"time"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"pipit/shared/cli"
)

const (
	maxResponse = 1024
	// Waits double from a second up to longestWait, so these tries take about three days.
	maxAttempts = 32
	longestWait = 4 * time.Hour
)

type receiver struct {
	workspace int32
	url       string
	signer    standardwebhooks.Webhook
}

// dueDelivery is what sending needs of a delivery.
type dueDelivery struct {
	ID        int64
	MessageID string
	Attempts  int
	DueAt     time.Time
	Payload   []byte
}

// outcome is what came of one try.
type outcome struct {
	status          int // 0 if there was no answer
	fault, response string
	retryAfter      time.Duration
}

func (s *Service) send(ctx context.Context, to *receiver, due *dueDelivery) outcome {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, to.url, bytes.NewReader(due.Payload))
	if err != nil {
		return outcome{fault: "the URL cannot be requested"}
	}
	now := time.Now()
	signature, _ := to.signer.Sign(due.MessageID, now, due.Payload) // it never fails
	request.Header = http.Header{
		"Content-Type": {"application/json"}, "User-Agent": {"Pipit/" + cli.Version()}, "Webhook-Id": {due.MessageID},
		"Webhook-Timestamp": {strconv.FormatInt(now.Unix(), 10)}, "Webhook-Signature": {signature},
	}
	response, err := s.client.Do(request)
	if err != nil {
		return outcome{fault: explain(err)}
	}
	defer func() { _ = response.Body.Close() }()
	start, _ := io.ReadAll(io.LimitReader(response.Body, maxResponse))          // the status alone decides
	seconds, _ := strconv.ParseUint(response.Header.Get("Retry-After"), 10, 32) // or none
	return outcome{
		status: response.StatusCode, retryAfter: time.Duration(seconds) * time.Second,
		response: strings.ReplaceAll(strings.ToValidUTF8(string(start), "?"), "\x00", "?"),
	}
}

// explain does not quote the error, which can name addresses in the operator's network.
func explain(err error) string {
	_, unresolved := errors.AsType[*net.DNSError](err)
	_, untrusted := errors.AsType[*tls.CertificateVerificationError](err)
	network, isNetwork := errors.AsType[net.Error](err)
	switch {
	case errors.Is(err, errPrivate):
		return "the URL " + errPrivate.Error()
	case unresolved:
		return "the receiver's name could not be resolved"
	case untrusted:
		return "the receiver's certificate is not trusted, has expired or is for another name"
	case isNetwork && network.Timeout():
		return "the receiver did not answer in time"
	case errors.Is(err, syscall.ECONNREFUSED):
		return "the receiver refused the connection"
	case errors.Is(err, http.ErrSchemeMismatch):
		return "the receiver speaks HTTP, and the URL says https"
	}
	return "the connection failed before the receiver had answered"
}

// next gives a delivery's state after so many tries, and the wait before another.
func (o outcome) next(attempts int) (state string, wait time.Duration) {
	switch {
	case o.status/100 == 2:
		return delivered, 0
	case attempts >= maxAttempts:
		return failed, 0
	}
	wait = min(longestWait, max(time.Second<<(attempts-1), o.retryAfter))
	return pending, wait + rand.N(wait/10)
}
