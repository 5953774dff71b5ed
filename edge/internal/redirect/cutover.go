package redirect

import (
	"sync"

	"pipit/shared/linkkey"
	"pipit/shared/wire"
)

// maxCutOver bounds the codes in one report to control.
const maxCutOver = 1000

// cutOverLog counts the codes that were sent on to an old service.
type cutOverLog struct {
	mu     sync.Mutex
	visits map[linkkey.Key]int64
}

func (l *cutOverLog) add(key linkkey.Key) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.visits == nil {
		l.visits = map[linkkey.Key]int64{}
	}
	if len(l.visits) < maxCutOver || l.visits[key] > 0 {
		l.visits[key]++
	}
}

// TakeCutOver returns the codes that were sent on since the last call.
func (h *Handler) TakeCutOver() (sent []wire.CutOver) {
	h.cutOver.mu.Lock()
	defer h.cutOver.mu.Unlock()
	for key, visits := range h.cutOver.visits {
		sent = append(sent, wire.CutOver{Domain: key.Domain, Code: key.Code, Visits: visits})
	}
	clear(h.cutOver.visits)
	return sent
}
