package wire

import (
	"bytes"
	"encoding/binary"
	"errors"
	"hash/crc32"
	"slices"
	"strings"
	"testing"
)

// FuzzDecoders gives each input to every decoder. Whatever one accepts must
// encode to bytes that decode to the same again.
func FuzzDecoders(f *testing.F) {
	for _, format := range versioned {
		f.Add(format.valid)
	}
	for _, frame := range exampleFrames {
		f.Add(frame.Append(nil))
	}
	f.Add([]byte(exampleCursor.String()))
	recoders := map[string]func([]byte) ([]byte, error){
		"link":  func(b []byte) ([]byte, error) { return recode(DecodeLink(b))(encodeLink) },
		"links": func(b []byte) ([]byte, error) { return recode(DecodeLinks(b))(AppendLinks) },
		"keys":  func(b []byte) ([]byte, error) { return recode(DecodeKeys(b))(AppendKeys) },
		"header": func(b []byte) ([]byte, error) {
			return recode(DecodeLinkHeader(b))(encodeLink)
		},
		"changes": func(b []byte) ([]byte, error) {
			return recode((&Event{Payload: b}).Changes())(func(dst []byte, c Changes) []byte { return c.Append(dst) })
		},
		"frame": func(b []byte) ([]byte, error) {
			if len(b) < 5 || b[1] != 0 || b[2] != 0 { // large buffers would only slow the search
				return nil, ErrDamaged
			}
			return recode(ReadFrame(bytes.NewReader(b)))(func(dst []byte, f Frame) []byte { return f.Append(dst) })
		},
		"cursor": func(b []byte) ([]byte, error) {
			var c Cursor
			if err := c.UnmarshalText(b); err != nil {
				return nil, err
			}
			return c.MarshalText()
		},
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		for name, recoder := range recoders {
			once, err := recoder(data)
			if err != nil {
				if !errors.Is(err, ErrDamaged) && !errors.Is(err, ErrFormat) {
					t.Fatalf("%s: an error of no known kind: %v", name, err)
				}
				continue
			}
			if twice, err := recoder(once); len(once) < 1<<16 && (err != nil || !bytes.Equal(once, twice)) {
				t.Fatalf("%s: %x became %x, %v", name, once, twice, err)
			}
			if name == "cursor" && !strings.EqualFold(string(once), string(data)) {
				t.Fatalf("%q was read as the cursor %s", data, once)
			}
		}
	})
}

func encodeLink(dst []byte, l Link) []byte { return l.Append(dst) }

func recode[T any](value T, err error) func(func([]byte, T) []byte) ([]byte, error) {
	return func(encode func([]byte, T) []byte) ([]byte, error) {
		if err != nil {
			return nil, err
		}
		return encode(nil, value), nil
	}
}

// FuzzBatches seals its input, so that the search gets past the checksum.
func FuzzBatches(f *testing.F) {
	f.Add(exampleBatch()[BatchHeaderSize:])
	f.Fuzz(func(t *testing.T, body []byte) {
		sealed := binary.BigEndian.AppendUint32(append([]byte(batchMagic), batchFormat), uint32(len(body)))
		sealed = append(binary.BigEndian.AppendUint32(sealed, crc32.Checksum(body, CRC)), body...)
		batches, err := DecodeBatches(sealed)
		if err != nil {
			wantDamaged(t, err)
			return
		}
		var (
			chunk     ClickChunk
			got, want []string
		)
		if err := batches[0].Each(func(c *Click) { chunk.Add(c); want = append(want, describe(c)) }); err != nil {
			wantDamaged(t, err)
		}
		err = eachClick(chunk.buf, func(c *Click) { got = append(got, describe(c)) })
		if err != nil || !slices.Equal(got, want) {
			t.Fatalf("%q became %q, %v", want, got, err)
		}
	})
}
