package analytics

import (
	"encoding/binary"

	"pipit/shared/wire"
)

// A pack holds clicks of one quarter-hour, oldest first:
//
//	format, number of clicks
//	each click: twice the milliseconds since the one before, plus one for a bot
//	            a person's visitor hash, in 8 bytes
//	            each dimension: n for the pack's nth text, or 0 and a new text
const packFormat = 1

// maxPackClicks bounds what a page of an export reads to no purpose.
const maxPackClicks = 512

func appendPack(dst []byte, d *dictionary, clicks []click) []byte {
	d.unmark()
	dst = binary.AppendUvarint(append(dst, packFormat), uint64(len(clicks)))
	last := clicks[0].at
	for i := range clicks {
		c := &clicks[i]
		if step := 2 * uint64(c.at-last); c.bot {
			dst = binary.AppendUvarint(dst, step+1)
		} else {
			dst = binary.BigEndian.AppendUint64(binary.AppendUvarint(dst, step), c.visitor)
		}
		last = c.at
		for _, id := range c.values {
			dst = binary.AppendUvarint(dst, uint64(d.marks[id]))
			if d.marks[id] == 0 {
				dst = wire.AppendText(dst, d.texts[id])
				d.marked = append(d.marked, id)
				d.marks[id] = uint32(len(d.marked))
			}
		}
	}
	return dst
}

// pack is a decoded pack. Decoding another into it reuses its memory.
type pack struct {
	dictionary
	clicks []click
}

// decode reads a pack whose first click was at the given moment.
func (p *pack) decode(data []byte, at int64) error {
	p.texts, p.clicks = p.texts[:0], p.clicks[:0]
	all := string(data) // one allocation for every text
	end := roundDown(at, quarterMillis) + quarterMillis
	r := wire.NewReader(data)
	r.Format(packFormat)
	for n := r.Count(); n > 0 && r.Err() == nil; n-- {
		step := r.Uvarint()
		if step/2 >= uint64(end-at) {
			r.Fail("click beyond the pack's quarter-hour")
		}
		at += int64(step / 2)
		c := click{at: at, bot: step%2 == 1}
		if !c.bot {
			c.visitor = r.Uint64()
		}
		for dim := range c.values {
			ref := r.Uvarint()
			if ref == 0 {
				p.texts = append(p.texts, readText(r, all))
				ref = uint64(len(p.texts))
			} else if ref > uint64(len(p.texts)) {
				r.Fail("reference to no text")
			}
			c.values[dim] = uint32(ref - 1)
		}
		p.clicks = append(p.clicks, c)
	}
	if r.Len() > 0 || len(p.clicks) == 0 {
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
