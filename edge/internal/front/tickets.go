package front

import (
	"context"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"crypto/tls"
	"fmt"
	"maps"
	"time"

	"github.com/redis/rueidis"

	"pipit/shared/pace"
	"pipit/shared/redisconn"
)

const (
	// ticketPeriod is how long one key seals new session tickets, and ticketPeriods how many more it opens them.
	ticketPeriod  = 6 * time.Hour
	ticketPeriods = 4
)

// Tickets keeps the keys of TLS session tickets, so that a visitor resumes at any edge.
//
// A key comes from the edge token and a random seed for its period. The first edge to offer Redis a seed decides it,
// and it expires there. So Redis alone opens no ticket, and neither does the token once the seed is gone.
// Without Redis an edge rotates seeds of its own, which costs only resumptions.
type Tickets struct {
	redis *redisconn.Conn
	token []byte
	seeds map[int64]string // by period
	keys  tls.Config       // for its ticket keys alone: a server's own would not follow into its clones
}

// NewTickets makes config seal and open its tickets with shared keys, once Run has begun.
func NewTickets(config *tls.Config, redis *redisconn.Conn, edgeToken string) *Tickets {
	t := &Tickets{redis: redis, token: []byte(edgeToken), seeds: map[int64]string{}}
	config.WrapSession, config.UnwrapSession = t.keys.EncryptTicket, t.keys.DecryptTicket
	return t
}

// Run rotates the keys until ctx ends.
func (t *Tickets) Run(ctx context.Context) error {
	for {
		pause := time.Minute
		if t.rotate(ctx, time.Now()) != nil { // the connection logs an outage
			pause = 250 * time.Millisecond
		}
		if !pace.Wait(ctx, pause) {
			return nil
		}
	}
}

func (t *Tickets) rotate(ctx context.Context, now time.Time) error {
	current := now.Unix() / int64(ticketPeriod/time.Second)
	periods := []int64{current, current + 1} // the first seals; another edge's clock may be ahead
	for age := range int64(ticketPeriods) {
		periods = append(periods, current-1-age)
	}
	maps.DeleteFunc(t.seeds, func(period int64, _ string) bool { return period < current-ticketPeriods })
	for _, period := range periods {
		if t.seeds[period] == "" {
			t.seeds[period] = rand.Text()
		}
	}
	err := t.redis.Do(ctx, func(ctx context.Context, client rueidis.Client) error {
		for _, period := range periods {
			name := fmt.Sprintf("pipit:tickets:1:%.8x:%d", t.derive("name"), period)
			life := time.Duration(period-current+ticketPeriods+1) * ticketPeriod
			offer := client.B().Set().Key(name).Value(t.seeds[period]).Nx().Ex(life).Build()
			seed, err := client.DoMulti(ctx, offer, client.B().Get().Key(name).Build())[1].ToString()
			if err != nil {
				return err
			}
			t.seeds[period] = seed
		}
		return nil
	})
	var keys [][32]byte
	for _, period := range periods {
		keys = append(keys, t.derive("key "+t.seeds[period]))
	}
	t.keys.SetSessionTicketKeys(keys)
	return err
}

func (t *Tickets) derive(what string) [32]byte {
	mac := hmac.New(sha256.New, t.token)
	mac.Write([]byte("pipit session tickets: " + what))
	return [32]byte(mac.Sum(nil))
}
