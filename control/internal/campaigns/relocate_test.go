package campaigns

import (
	"testing"

	"pipit/control/internal/links"
	"pipit/shared/linkkey"
	"pipit/shared/wire"
)

func TestAnUndoRestoresADeletedLinksFallbackOrSaysThatItStays(t *testing.T) {
	const old, moved, other = "https://old.example/", "https://new.example/", "https://other.example/"
	r, err := newRewriter(old, moved)
	if err != nil {
		t.Fatal(err)
	}
	u := undoing{rewriter: r, replaced: map[linkkey.Key]wire.Change{{}: {Version: 1}}}
	for _, c := range []struct {
		version         uint32
		url, want, note string
	}{
		{2, moved, old, ""},
		{3, moved, moved, noHistory}, // deleted after the job
		{4, moved, moved, noHistory}, // rewritten again, and that undone
		{3, old, old, ""},
		{3, other, other, ""},
	} {
		got, note := u.move(&links.Link{Deleted: true, Version: c.version}, "fallback_url", c.url)
		if got != c.want || note != c.note {
			t.Errorf("%+v: got %s, %q", c, got, note)
		}
	}
}
