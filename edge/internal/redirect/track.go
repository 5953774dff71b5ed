package redirect

import (
	"hash/maphash"
	"sync/atomic"

	"pipit/edge/internal/resolve"
	"pipit/shared/agent"
	"pipit/shared/behaviour"
	"pipit/shared/clickid"
)

// withClickID adds a click ID to a destination of a person, the same to each in one visit. An edge that has never
// been given the key redirects without one.
func (h *Handler) withClickID(in *Incoming, e *resolve.Entry, location, rule []byte) []byte {
	signer := h.Feed.Signer()
	if signer == nil || in.verifies != 0 || in.previews {
		return location
	}
	if automatic(in.header) != 0 || h.bots.has(in.header.UserAgent()) {
		return location
	}
	if in.serial == 0 {
		in.serial = clickid.NewSerial(in.Now)
	}
	click := clickid.Click{Serial: in.serial, Link: e.Key, Rule: rule}
	if len(in.query) > 0 {
		click.Source, _ = behaviour.Parameter(in.query, "utm_source")
		click.QR = behaviour.FromQR(in.query)
	}
	return signer.AddTo(location, &click)
}

// botMemo remembers agent.IsBot, which costs more than all the rest of an ID. A slot holds an agent's hash, with
// the answer in its lowest bit.
type botMemo [1 << 12]atomic.Uint64

var botSeed = maphash.MakeSeed()

func (m *botMemo) has(userAgent []byte) bool {
	hash := maphash.Bytes(botSeed, userAgent)
	slot := &m[hash>>52]
	known := slot.Load()
	if known|1 != hash|1 {
		known = hash &^ 1
		if agent.IsBot(userAgent) {
			known |= 1
		}
		slot.Store(known)
	}
	return known&1 == 1
}
