package load

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"net/netip"
	"sync"
	"sync/atomic"
	"time"

	"pipit/bench/stack"
	"pipit/shared/wire"
)

const (
	agents    = 5000
	addresses = 1_000_000
)

var (
	userAgents = func() (all [agents][]byte) {
		forms := [...]string{
			"Mozilla/5.0 (Linux; Android 1%d; SM-A%d) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/126.0.0.0 Mobile Safari/537.36",
			"Mozilla/5.0 (iPhone; CPU iPhone OS 17_%d like Mac OS X) AppleWebKit/605.1.15 (KHTML, like Gecko) Version/17.%d Mobile/15E148 Safari/604.1",
			"Mozilla/5.0 (Windows NT 10.0; Win64; x64) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/12%d.0.%d.0 Safari/537.36",
			"Mozilla/5.0 (Macintosh; Intel Mac OS X 10.15; rv:12%d.0) Gecko/20100101 Firefox/128.%d",
		}
		for i := range all {
			all[i] = fmt.Appendf(nil, forms[i%len(forms)], i%5, i)
		}
		return all
	}()
	countries = bytes.Fields([]byte("US DE GB FR BR IN JP MX ES IT CA AU NL PL SE TR ID KR ZA NG"))
	languages = bytes.Fields([]byte("en-US,en;q=0.9 de-DE,de;q=0.9 fr-FR,fr;q=0.8 pt-BR,pt;q=0.9 ja es-MX,es;q=0.9 en-GB"))
	referrers = [][]byte{nil, nil, []byte("https://mail.example/inbox"), []byte("https://social.example/feed"), []byte("https://news.example/a/1")}
	sources   = [][]byte{nil, []byte("sms"), []byte("newsletter")}
)

// ClickStream makes and sends batches as one edge does, without the cost of the redirects.
type ClickStream struct {
	control stack.Client
	random  *rand.Rand
	next    wire.BatchID
	chunk   wire.ClickChunk
	pending []byte
}

// NewClickStream returns a stream to the stack's first control instance.
func NewClickStream(s *stack.Stack) *ClickStream {
	id := rand.Int64()
	return &ClickStream{control: stack.Client{URL: s.Controls[0].Ops, Key: s.EdgeToken}, random: rand.New(rand.NewPCG(uint64(id), 0)), next: wire.BatchID{Stream: id}}
}

// Seal adds a batch of n clicks at a time, each on the link that code gives.
func (c *ClickStream) Seal(n int, at time.Time, code func() string) {
	pick := func(from [][]byte) []byte { return from[c.random.IntN(len(from))] }
	c.chunk.Reset()
	for range n {
		person := c.random.IntN(addresses)
		c.chunk.Add(&wire.Click{
			UnixMilli: at.UnixMilli(), Domain: 1, Code: []byte(code()), Addr: netip.AddrFrom4([4]byte{10, byte(person >> 16), byte(person >> 8), byte(person)}),
			UserAgent: userAgents[person%agents], Country: countries[person/agents%len(countries)], Language: languages[person%len(languages)],
			Referrer: pick(referrers), Source: pick(sources),
		})
	}
	batch := wire.Batch{ID: c.next, UnixMilli: at.UnixMilli()}
	batch.Add(&c.chunk)
	c.pending = batch.Append(c.pending)
	c.next.Seq++
}

// Full reports whether the sealed batches make as large a request as an edge sends.
func (c *ClickStream) Full() bool { return len(c.pending) >= wire.ClicksRequestBytes }

// Ship returns once control has committed the sealed batches.
func (c *ClickStream) Ship(ctx context.Context) error {
	_, err := stack.Call[struct{}](ctx, c.control, http.MethodPost, wire.PathClicks, string(c.pending))
	c.pending = c.pending[:0]
	return err
}

// ClickSink takes an edge's batches in place of control, and counts their clicks. As in control, a batch that comes twice counts once.
type ClickSink struct {
	Clicks atomic.Int64
	seen   sync.Map // of wire.BatchID
}

func (s *ClickSink) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body := make([]byte, r.ContentLength)
	_, _ = io.ReadFull(r.Body, body) // a short body fails to decode
	batches, err := wire.DecodeBatches(body)
	if err != nil {
		http.Error(w, err.Error(), http.StatusServiceUnavailable)
	}
	for _, batch := range batches {
		if _, again := s.seen.LoadOrStore(batch.ID, true); !again {
			s.Clicks.Add(int64(batch.Clicks))
		}
	}
}
