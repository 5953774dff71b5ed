package analytics

// click is one visit as it is stored.
type click struct {
	at      int64
	visitor uint64             // zero for a bot
	values  [dimensions]uint32 // places in a dictionary
	bot     bool
}

// dictionary holds the texts that a set of clicks refer to. Counting and packing
// then index a slice where they would hash a string. It is not safe for concurrent use.
type dictionary struct {
	texts []string

	// Working space: a number for each text, and the texts whose number is not zero.
	marks  []uint32
	marked []uint32
}

// unmark makes the working space ready for use.
func (d *dictionary) unmark() {
	for _, id := range d.marked {
		d.marks[id] = 0
	}
	d.marked = d.marked[:0]
	if missing := len(d.texts) - len(d.marks); missing > 0 {
		d.marks = append(d.marks, make([]uint32, missing)...)
	}
}

// Total counts people's clicks and bots' side by side.
type Total struct {
	Clicks int64 `json:"clicks" doc:"Clicks by people."`
	Bots   int64 `json:"bots" doc:"Requests by crawlers, link previews and other programs, and HEAD and prefetch requests."`
}

func (t Total) plus(more Total) Total { return Total{t.Clicks + more.Clicks, t.Bots + more.Bots} }

func totalOf(clicks []click) (t Total) {
	for i := range clicks {
		if clicks[i].bot {
			t.Bots++
		} else {
			t.Clicks++
		}
	}
	return t
}
