package uploads

import (
	"context"
	"math/rand/v2"
	"os"
	"strings"
	"testing"

	"pipit/control/internal/access"
	"pipit/control/internal/plumbing/problem"
)

func TestUploadsAreBoundedPrivateAndCleanedUp(t *testing.T) {
	dir := t.TempDir()
	t.Setenv("TMPDIR", dir)
	var store Store
	editor := access.Actor{Workspace: 1, Role: access.Editor}
	if _, err := store.Add(editor, "endless", "", rand.NewChaCha8([32]byte{})); !problem.Is(err, problem.KindInvalid) {
		t.Errorf("an endless file gives %v", err)
	}

	var all []*Upload
	for i := range maxKept + 1 {
		u, err := store.Add(editor, "small", "", strings.NewReader("url"))
		if err != nil {
			t.Fatal(err)
		}
		if all = append(all, u); i == 0 {
			u.Start(nil, func(ctx context.Context, _ Sinks) (Outcome, error) {
				<-ctx.Done()
				return Outcome{}, ctx.Err()
			})
		}
	}
	if kept := store.List(editor, ""); len(kept) != maxKept || kept[maxKept-1] != all[0] || kept[maxKept-2] != all[2] {
		t.Error("the oldest idle upload did not make room")
	}
	if _, err := store.Find(access.Actor{Workspace: 2, Role: access.Admin}, all[0].ID); !problem.Is(err, problem.KindNotFound) {
		t.Errorf("another workspace gets %v", err)
	}

	ended, end := context.WithCancel(t.Context())
	end()
	store.Run(ended)
	if left, _ := os.ReadDir(dir); len(left) > 0 || all[0].State().Failure == nil {
		t.Errorf("after the end, %d files are left and the job is %+v", len(left), all[0].State())
	}
}
