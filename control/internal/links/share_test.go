package links

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"sync"
	"testing"

	"github.com/jackc/pgx/v5"

	"pipit/control/internal/feed"
	"pipit/control/internal/plumbing/problem"
	"pipit/shared/linkkey"
)

func numbered(t *testing.T, s *Service, n int) (keys []linkkey.Key) {
	var drafts []Draft
	for i := range n {
		drafts = append(drafts, draft(fmt.Sprint("l", i), "https://example.com/"))
	}
	for _, c := range commitTogether(t, s, drafts) {
		must(t, c.err)
		keys = append(keys, c.link.Key)
	}
	return keys
}

func queued(key linkkey.Key, author string, edit func(*Link)) *queuedEdit {
	actor := operator
	actor.Name = author
	return &queuedEdit{done: make(chan struct{}), change: Change{Actor: actor, Action: "link.changed", Keys: []linkkey.Key{key}, Edit: func(l *Link) error {
		edit(l)
		return nil
	}}}
}

func TestEditsShareAnEventAndKeepTheirOwnAuthors(t *testing.T) {
	s := newService(t)
	keys := numbered(t, s, 4)
	before, err := feed.Head(t.Context(), s.db)
	must(t, err)
	gone := make(chan struct{})
	close(gone)
	group := []*queuedEdit{
		queued(keys[1], "first", func(l *Link) { l.Title = "one" }),
		queued(keys[0], "second", func(l *Link) { l.URL = "https://example.com/two" }),
		queued(keys[2], "idle", func(*Link) {}),
		queued(keys[1], "twin", func(l *Link) { l.Title = "later" }),
		queued(keys[3], "gone", func(l *Link) { l.Title = "unwanted" }),
	}
	group[4].abandoned = gone
	s.editGroup(t.Context(), group)

	for i, want := range []string{"l1 2 one https://example.com/", "l0 2  https://example.com/two", "l2 1  https://example.com/"} {
		if v := group[i].view; group[i].err != nil || fmt.Sprintf("%s %d %s %s", v.Code, v.Version, v.Title, v.URL) != want {
			t.Errorf("edit %d gave %+v, %v; want %s", i, v, group[i].err, want)
		}
	}
	if !errors.Is(group[3].err, errAlone) || !errors.Is(group[4].err, errAlone) {
		t.Errorf("a second edit of a link got %v, and an abandoned one %v", group[3].err, group[4].err)
	}
	if after, _ := feed.Head(t.Context(), s.db); after.Position != before.Position+1 {
		t.Errorf("the group made %d events", after.Position-before.Position)
	}
	rows, _ := s.db.Query(t.Context(), `SELECT concat_ws(' ', actor, subjects[1], count, detail) FROM audit WHERE action = 'link.changed' ORDER BY id`)
	entries, err := pgx.CollectRows(rows, pgx.RowTo[string])
	if want := []string{"first s.example/l1 1 title", "second s.example/l0 1 url"}; err != nil || !slices.Equal(entries, want) {
		t.Errorf("the audit log has %q, %v; want %q", entries, err, want)
	}
}

// setting returns an edit that sets the members of a JSON object.
func setting(members string) Edit {
	return Edit{Settings: func(s *Settings) error { return json.Unmarshal([]byte(members), s) }}
}

// patchTogether has the patches meet in one group.
func patchTogether(t *testing.T, s *Service, patches map[string]string) map[string]error {
	var (
		mu      sync.Mutex
		callers sync.WaitGroup
		group   []*queuedEdit
	)
	errs := map[string]error{}
	for code, patch := range patches {
		callers.Go(func() {
			_, err := s.Edit(t.Context(), operator, Ref{Code: code}, setting(patch))
			mu.Lock()
			defer mu.Unlock()
			errs[code] = err
		})
		group = append(group, <-s.edits)
	}
	s.editGroup(t.Context(), group)
	callers.Wait()
	return errs
}

func TestABadEditFailsAlone(t *testing.T) {
	s := newService(t)
	keys := numbered(t, s, 4)
	errs := patchTogether(t, s, map[string]string{
		"l0": `{"url":"https://s.example/l1"}`, "l1": `{"url":"https://s.example/l0"}`, "l2": `{"title":"fine"}`,
	})
	if (errs["l0"] == nil) == (errs["l1"] == nil) || !problem.Is(errors.Join(errs["l0"], errs["l1"]), problem.KindInvalid) || errs["l2"] != nil {
		t.Errorf("two halves of a loop and a bystander got %v", errs)
	}

	blocker, err := s.db.Begin(t.Context())
	must(t, err)
	_, err = Lock(t.Context(), blocker, keys[3:])
	must(t, err)
	group := []*queuedEdit{queued(keys[2], "free", func(l *Link) { l.Title = "free" }), queued(keys[3], "held", func(l *Link) { l.Title = "held" })}
	s.editGroup(t.Context(), group)
	must(t, blocker.Rollback(t.Context()))
	if !errors.Is(group[0].err, errAlone) {
		t.Errorf("an edit beside a locked link got %v", group[0].err)
	}
	if l, err := s.Get(t.Context(), operator, Ref{Code: "l2"}); err != nil || l.Title != "fine" || l.Version != 2 {
		t.Errorf("the bystander is %+v, %v", l, err)
	}
}
