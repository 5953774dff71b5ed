package links

import (
	"slices"
	"testing"

	"pipit/control/internal/plumbing/problem"
	"pipit/shared/linkkey"
	"pipit/shared/wire"
)

func FuzzArchiveBlock(f *testing.F) {
	f.Add(PackBlock([]Body{{linkkey.Key{Domain: 1, Code: "a"}, "https://example.com/", "Title", `{"forward_query":true}`}}))
	f.Add([]byte{2})
	f.Fuzz(func(t *testing.T, block []byte) {
		bodies, err := UnpackBlock(block)
		if err != nil || len(bodies) == 0 {
			return
		}
		if again, err := UnpackBlock(PackBlock(bodies)); err != nil || !slices.Equal(again, bodies) {
			t.Errorf("%v came back as %v, %v", bodies, again, err)
		}
	})
}

// Whatever passes the checks must reach an edge as it was stored.
func FuzzDraft(f *testing.F) {
	f.Add([]byte(`{"url":"example.com","tags":["a"],"expires_at":"2030-01-01T00:00:00+01:00","rate_limit":{"requests":5}}`))
	f.Add([]byte(`{"url":"https://a.example","rules":[{"time":{"days":["mon"],"hours":"22:00-02:00"},"split":[{"url":"b.example"},{"url":"c.example"}]}]}`))
	f.Add([]byte(`{"url":"https://a.example","starts_at":"9999-12-31T23:59:59-10:00","max_clicks":0}`))
	f.Fuzz(func(t *testing.T, text []byte) {
		d, err := DecodeDraft(text)
		l := &Link{Settings: d.Settings}
		if err == nil {
			_, err = l.check()
		}
		if err != nil {
			if !problem.Is(err, problem.KindInvalid) {
				t.Errorf("the error %v is not one for the caller", err)
			}
			return
		}
		sent := l.ForEdge(wire.Stamp{})
		if got, err := wire.DecodeLink(sent.Append(nil)); err != nil || got.URL != sent.URL || got.State != sent.State {
			t.Errorf("%+v arrived as %+v, %v", sent, got, err)
		}
	})
}
