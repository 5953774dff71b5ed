package wire

import (
	"net/netip"
	"time"

	"pipit/shared/behaviour"
	"pipit/shared/linkkey"
)

// Small values of each format, for the tests to encode, damage and mutate.
var (
	exampleKey    = linkkey.Key{Domain: 300, Code: "é"}
	exampleCursor = Cursor{Epoch: -2, Position: 3, Hash: 4, Issued: 5}
	plainLink     = Link{Stamp: Stamp{1, 2}, Version: 3, State: Live, Workspace: 4, URL: "u:x"}
	richLink      = Link{Stamp: Stamp{-1, 1 << 40}, Version: 7, State: Gone, Workspace: 300, URL: "https://example.com/", Behaviour: &behaviour.Behaviour{
		Limits:    behaviour.Limits{ExpiresAt: new(time.Date(2030, 1, 2, 3, 4, 5, 0, time.UTC)), MaxClicks: 5},
		Options:   behaviour.Options{ForwardQuery: true, Rules: []behaviour.Rule{{Country: []string{"DE"}, Block: true}}},
		Protected: true,
	}}
	exampleDomain  = Domain{ID: 1, Version: 2, Name: "a.b", DomainSettings: DomainSettings{RootURL: "u:r"}}
	exampleChanges = Changes{Links: []Change{{exampleKey, 2}}, Domains: []Domain{exampleDomain}}
	exampleEvent   = Event{Cursor: exampleCursor, Previous: 6, Payload: exampleChanges.Append(nil)}
	exampleFrames  = []Frame{{Event: &exampleEvent}, {Head: &exampleCursor}, {Reset: &exampleReset}}
	exampleReset   = Reset{Cursor: exampleCursor, Domains: []Domain{exampleDomain}}
	exampleClicks  = []Click{
		{UnixMilli: 10, Flags: ClickQR, Addr: netip.MustParseAddr("192.0.2.1"), Domain: 1, Code: []byte("a"), UserAgent: []byte("Browser/1"), Country: []byte("DE")},
		{UnixMilli: 9, Addr: netip.MustParseAddr("2001:db8::1"), Domain: 1, Code: []byte("b"), UserAgent: []byte("Browser/1")},
	}
)

func chunkOf(clicks []Click) *ClickChunk {
	var chunk ClickChunk
	for i := range clicks {
		chunk.Add(&clicks[i])
	}
	return &chunk
}

func exampleBatch() []byte {
	b := Batch{ID: BatchID{1, 2}, UnixMilli: 3, Misses: []Misses{{4, 5}}}
	b.Add(chunkOf(exampleClicks))
	return b.Append(nil)
}
