package analytics

import (
	"encoding/binary"
	"fmt"

	"pipit/control/internal/analytics/period"
	"pipit/shared/wire"
)

// A pack holds clicks of one quarter-hour, oldest first:
//
//	format, number of clicks
//	each click: twice the milliseconds since the one before, plus one for a bot
//	            a person's visitor hash, in 8 bytes
//	            each dimension: n for the pack's nth text, or 0 and a new text
const packFormat = 1

// MaxPackClicks bounds what a page of an export reads to no purpose.
const MaxPackClicks = 512

// AppendPack encodes clicks as a pack.
func AppendPack(dst []byte, d *Dictionary, clicks []Record) []byte {
	d.unmark()
	dst = binary.AppendUvarint(append(dst, packFormat), uint64(len(clicks)))
	last := clicks[0].At
	for i := range clicks {
		c := &clicks[i]
		if step := 2 * uint64(c.At-last); c.Bot {
			dst = binary.AppendUvarint(dst, step+1)
		} else {
			dst = binary.BigEndian.AppendUint64(binary.AppendUvarint(dst, step), c.Visitor)
		}
		last = c.At
		for _, id := range c.Values {
			dst = binary.AppendUvarint(dst, uint64(d.marks[id]))
			if d.marks[id] == 0 {
				dst = wire.AppendText(dst, d.Texts[id])
				d.marked = append(d.marked, id)
				d.marks[id] = uint32(len(d.marked))
			}
		}
	}
	return dst
}

// Pack is a decoded pack. Decoding another into it reuses its memory.
type Pack struct {
	Dictionary
	Clicks []Record
}

// Decode reads a pack whose first click was at the given moment.
func (p *Pack) Decode(data []byte, at int64) error {
	p.Texts, p.Clicks = p.Texts[:0], p.Clicks[:0]
	all := string(data) // one allocation for every text
	end := period.RoundDown(at, period.Quarter) + period.Quarter
	r := wire.NewReader(data)
	r.Format(packFormat)
	for n := r.Count(); n > 0 && r.Err() == nil; n-- {
		step := r.Uvarint()
		if step/2 >= uint64(end-at) {
			r.Fail("click beyond the pack's quarter-hour")
		}
		at += int64(step / 2)
		c := Record{At: at, Bot: step%2 == 1}
		if !c.Bot {
			c.Visitor = r.Uint64()
		}
		for dim := range c.Values {
			ref := r.Uvarint()
			if ref == 0 {
				p.Texts = append(p.Texts, readText(r, all))
				ref = uint64(len(p.Texts))
			} else if ref > uint64(len(p.Texts)) {
				r.Fail("reference to no text")
			}
			c.Values[dim] = uint32(ref - 1)
		}
		p.Clicks = append(p.Clicks, c)
	}
	if r.Len() > 0 || len(p.Clicks) == 0 {
		r.Fail("wrong number of clicks")
	}
	return r.Err()
}

// readText returns r's next text as a part of all, which is a copy of r's data.
func readText(r *wire.Reader, all string) string {
	size := len(r.Bytes())
	end := len(all) - r.Len()
	return all[end-size : end]
}

// Unreadable hides a wire.ErrDamaged that came from the database, since an edge
// would take it to mean its batch, and give that up.
func Unreadable(what string, err error) error {
	return fmt.Errorf("cannot read the stored %s: %s", what, err.Error())
}
