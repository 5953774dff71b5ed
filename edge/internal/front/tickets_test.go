package front

import (
	"crypto/tls"
	"testing"
	"time"

	"pipit/shared/redisconn"
	"pipit/shared/redisconn/redistest"
)

func TestTicketKeysAreSharedAndRotate(t *testing.T) {
	redis, start := redistest.Start(t).Connect(t), time.Now()
	away, err := redisconn.New("redis://127.0.0.1:1") // never run, so never connected
	if err != nil {
		t.Fatal(err)
	}
	at := func(tickets *Tickets, periods int) *tls.Config {
		if err := tickets.rotate(t.Context(), start.Add(time.Duration(periods)*ticketPeriod)); (err != nil) != (tickets.redis == away) {
			t.Fatal(err)
		}
		return &tickets.keys
	}
	// The version, the kind, the cipher suite, a time, a secret, and nothing more.
	session, err := tls.ParseSessionState([]byte("\x03\x04\x01\x13\x01\x00\x00\x00\x00\x00\x00\x00\x01\x01s" + string(make([]byte, 11))))
	if err != nil {
		t.Fatal(err)
	}
	opens := func(sealer, opener func() *tls.Config) bool {
		ticket, err := sealer().EncryptTicket(tls.ConnectionState{}, session)
		if err != nil {
			t.Fatal(err)
		}
		opened, _ := opener().DecryptTicket(ticket, tls.ConnectionState{})
		return opened != nil
	}
	edge := func(redis *redisconn.Conn, token string) *Tickets { return NewTickets(new(tls.Config), redis, token) }
	a, b, foreign, alone := edge(redis, "ours"), edge(redis, "ours"), edge(redis, "theirs"), edge(away, "ours")
	for _, c := range []struct {
		name           string
		sealer, opener *Tickets
		sealed, opened int
		want           bool
	}{
		{"at another edge", a, b, 0, 0, true},
		{"at one whose clock is behind", a, b, 1, 0, true},
		{"a day later", a, b, 0, ticketPeriods, true},
		{"later still", a, b, 0, ticketPeriods + 1, false},
		{"in another installation", a, foreign, 0, 0, false},
		{"with the token alone", a, alone, 0, 0, false},
		{"at an edge without Redis", alone, alone, 0, 1, true},
		{"there too late", alone, alone, 0, ticketPeriods + 1, false},
	} {
		sealer := func() *tls.Config { return at(c.sealer, c.sealed) }
		if got := opens(sealer, func() *tls.Config { return at(c.opener, c.opened) }); got != c.want {
			t.Errorf("a ticket opens %s: %v", c.name, got)
		}
	}
}
