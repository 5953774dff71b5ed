package ledger

import (
	"fmt"
	"runtime"
	"testing"
	"weak"

	"pipit/shared/linkkey"
	"pipit/shared/snapshot"
	"pipit/shared/wire"
)

func admitted(l *Ledger, code string, position int64) (*cached, bool) {
	c := &cached{key: linkkey.Key{Domain: 1, Code: code}, link: wire.Link{Stamp: wire.Stamp{Epoch: epoch, Position: position}, Version: 1}}
	return c, l.Admit(c.key, c.key.Hash(), &c.link, &c.proof)
}

func (c *cached) verdict(l *Ledger) Verdict {
	if l.Holds(c.key.Hash(), &c.proof) {
		return Fresh
	}
	return l.Check(c.key, c.key.Hash(), &c.link, &c.proof)
}

func TestAHotLinkKeepsItsPlaceThroughALargeJob(t *testing.T) {
	l := New(wire.Stamp{Epoch: epoch}, Size{Slots: 1, Recent: 10})
	hot, _ := admitted(l, "hot", 0)
	for i := range int64(1000) {
		l.Apply(i+1, []wire.Change{{Key: linkkey.Key{Domain: 1, Code: fmt.Sprint(i)}, Version: 2}})
		if got := hot.verdict(l); got != Fresh {
			t.Fatalf("after %d changes to its neighbours, the verdict is %d", i+1, got)
		}
	}
}

func TestASnapshotSettlesWhatTheEdgeMissed(t *testing.T) {
	l := New(wire.Stamp{Epoch: epoch, Position: 10}, FullSize)
	kept, _ := admitted(l, "kept", 10)
	edited, _ := admitted(l, "edited", 10)
	l.Skip(50)
	if kept.verdict(l) != Doubtful || edited.verdict(l) != Doubtful {
		t.Error("links from before a gap in the feed are not doubtful")
	}
	if _, ok := admitted(l, "kept", 49); ok {
		t.Error("a value from before the gap's end was admitted")
	}

	s := snapshot.New(wire.Cursor{Epoch: epoch}, snapshot.NewFilter(100))
	s.Changed[snapshot.Slot(edited.key.Hash())] = 30
	l.Stage(s.Filter)
	late := linkkey.Key{Domain: 1, Code: "late"}
	l.Apply(51, []wire.Change{{Key: late, Version: 1}})
	if !l.Install(s) || kept.verdict(l) != Fresh || edited.verdict(l) != Stale {
		t.Errorf("after the snapshot, the verdicts are %d and %d; want fresh and stale", kept.verdict(l), edited.verdict(l))
	}
	if !l.MayExist(late.Hash()) || l.MayExist(linkkey.Key{Domain: 1, Code: "never"}.Hash()) {
		t.Error("the filter lacks a code that was created while it loaded, or has one that never was")
	}

	l.Stage(s.Filter)
	if l.Skip(90); l.Install(s) {
		t.Error("a snapshot was installed across a gap")
	}
}

func TestAnotherEpochsLinksServeOnlyUntilTheyAreReplaced(t *testing.T) {
	old := New(wire.Stamp{Epoch: epoch}, Size{Slots: 4, Recent: 4})
	kept, _ := admitted(old, "kept", 0)
	edited, _ := admitted(old, "edited", 0)
	old.Apply(1, []wire.Change{{Key: edited.key, Version: 2}})
	next := old.Next(wire.Stamp{Epoch: epoch + 2})
	if _, ok := admitted(next, "kept", 5); ok || kept.verdict(next) != Doubtful || edited.verdict(next) != Stale {
		t.Errorf("admitted: %v; verdicts %d and %d; want no, doubtful and stale", ok, kept.verdict(next), edited.verdict(next))
	}
}

func TestACachedLinkKeepsNoOldLedgerInMemory(t *testing.T) {
	l := New(wire.Stamp{Epoch: epoch}, Size{Slots: 4, Recent: 4})
	kept, _ := admitted(l, "kept", 0)
	first, itsEdits := weak.Make(l), weak.Make(l.edits)

	l = l.Next(wire.Stamp{Epoch: epoch + 1})
	runtime.GC()
	if first.Value() != nil || kept.verdict(l) != Doubtful {
		t.Errorf("an epoch later, the ledger is at %p and the verdict %d", first.Value(), kept.verdict(l))
	}
	l = l.Next(wire.Stamp{Epoch: epoch + 2})
	runtime.GC()
	if itsEdits.Value() != nil || kept.verdict(l) != Stale {
		t.Errorf("two epochs later, its edits are at %p and the verdict %d", itsEdits.Value(), kept.verdict(l))
	}
}

func TestAnAbsenceEndsWithTheLinksCreation(t *testing.T) {
	l, key, seen := New(wire.Stamp{Epoch: epoch}, Size{Slots: 4, Recent: 4}), linkkey.Key{Domain: 1, Code: "new"}, wire.Stamp{Epoch: epoch}
	if !l.StillMissing(key.Hash(), seen) {
		t.Error("an absence was refused with no event since")
	}
	if l.Apply(1, []wire.Change{{Key: key, Version: 1}}); l.StillMissing(key.Hash(), seen) {
		t.Error("an absence outlived the creation")
	}
}
