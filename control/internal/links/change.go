package links

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"

	"pipit/control/internal/access"
	"pipit/control/internal/links/wordindex"
	"pipit/shared/linkkey"
	"pipit/shared/wire"
)

// Change is a write to up to MaxRows existing links, in one transaction.
type Change struct {
	Actor access.Actor
	// Action names the audit entry. Without one there is none.
	Action string
	Keys   []linkkey.Key
	// Edit changes a locked link, or leaves it. It must replace slices and pointers, not write through them.
	Edit func(*Link) error
	// Touch gives even an unchanged link a new version, which invalidates it.
	Touch bool
	// erases leaves no trace of the external IDs that the links had.
	erases bool
	// Confirm has the last word before the commit, given the links that changed. Its error undoes the change.
	Confirm func(pgx.Tx, []*Link) error
	// Also adds statements that travel with the commit, so their results come too late to stop it.
	Also func(*pgx.Batch, []*Link)
}

// Apply makes a change, and returns the links that exist among its keys.
func (s *Service) Apply(ctx context.Context, change Change) ([]*Link, error) {
	links, publish, err := s.ApplyDeferred(ctx, change)
	if err == nil {
		publish()
	}
	return links, err
}

// ApplyDeferred leaves the write to Redis to the caller, so that a job can go on meanwhile.
func (s *Service) ApplyDeferred(ctx context.Context, change Change) (links []*Link, publish func(), err error) {
	return s.applyTogether(ctx, []*Change{&change})
}

// applyTogether makes changes that have no key in common, all or none.
func (s *Service) applyTogether(ctx context.Context, changes []*Change) (links []*Link, publish func(), err error) {
	var (
		head wire.Cursor
		w    rewrite
	)
	changeOf := map[linkkey.Key]*Change{}
	for _, change := range changes {
		for _, key := range change.Keys {
			changeOf[key] = change
		}
	}
	err = s.db.Tx(ctx, func(tx pgx.Tx) error {
		links, err = Lock(ctx, tx, slices.Collect(maps.Keys(changeOf)))
		if err != nil {
			return err
		}
		w = rewrite{changedBy: map[*Change][]*Link{}, details: map[*Change]string{}, left: leftoversByWorkspace{}}
		for _, l := range links {
			before := *l
			if err := w.add(changeOf[l.Key], l); err != nil {
				return err
			}
			if err := s.fleet.Allow(before.edgeSettings, l.edgeSettings); err != nil {
				return err
			}
		}
		var batch pgx.Batch
		if len(w.changed) > 0 {
			if err := s.rewrite(ctx, tx, &batch, &w); err != nil {
				return err
			}
		}
		for _, change := range changes {
			changed := w.changedBy[change]
			if len(changed) > 0 && change.Action != "" {
				s.queueAudit(ctx, &batch, change.Actor, change.Action, w.details[change], changed)
			}
			if change.Confirm != nil {
				if err := change.Confirm(tx, changed); err != nil {
					return err
				}
			}
			if change.Also != nil {
				change.Also(&batch, changed)
			}
		}
		head, err = Commit(ctx, tx, &batch, w.changed)
		return err
	})
	return links, func() { s.Publish(ctx, head, w.changed) }, err
}

// rewrite collects what changes do to their links.
type rewrite struct {
	changed    []*Link
	replaced   []*Link // earlier versions, for the history
	deleted    []*Link
	redirected []*Link
	reworded   []wordindex.Entry
	left       leftoversByWorkspace
	formerIDs  []formerID
	// The versions before and after, where a tag or the campaign has changed.
	unlabelled, labelled []*Link
	changedBy            map[*Change][]*Link
	details              map[*Change]string // for the audit log, from the first link of each
}

func (w *rewrite) add(change *Change, l *Link) error {
	before := *l
	if change.Edit != nil {
		if err := change.Edit(l); err != nil {
			return err
		}
	}
	l.Paused = l.Paused && l.Disabled && l.Campaign == before.Campaign
	edited := l.Deleted != before.Deleted || l.PasswordHash != before.PasswordHash ||
		!reflect.DeepEqual(&l.Settings, &before.Settings)
	if !edited && l.Blocked == before.Blocked && l.Paused == before.Paused && !change.Touch {
		return nil
	}
	l.Version++
	w.left.addBody(l)
	l.archive = 0
	w.changed, w.changedBy[change] = append(w.changed, l), append(w.changedBy[change], l)
	if !edited {
		return nil
	}
	l.UpdatedBy, l.UpdatedAt = change.Actor.Name, new(now())
	if !sameLabels(&before, l) {
		w.unlabelled, w.labelled = append(w.unlabelled, &before), append(w.labelled, l)
	}
	moved := !l.Deleted && l.URL != before.URL || l.FallbackURL != before.FallbackURL
	if moved || l.ForwardPath != before.ForwardPath || len(l.Rules) > 0 {
		w.redirected = append(w.redirected, l)
	}
	if before.ExternalID != "" && l.ExternalID != before.ExternalID && !change.erases {
		w.formerIDs = append(w.formerIDs, formerIDOf(&before, l))
	}
	if l.Deleted {
		w.left.addWords(l)
		w.deleted = append(w.deleted, l)
		return nil
	}
	w.replaced = append(w.replaced, &before)
	if _, known := w.details[change]; !known {
		w.details[change] = strings.Join(changedFields(&before, l), ", ")
	}
	if !sameWords(&before, l) {
		w.reworded = append(w.reworded, l.forIndex(l.claim == 0)) // only a generated code has a claim
	}
	return nil
}

func (s *Service) rewrite(ctx context.Context, tx pgx.Tx, batch *pgx.Batch, w *rewrite) error {
	if err := s.storeTemplates(ctx, tx, w.changed); err != nil {
		return err
	}
	if _, err := tx.Exec(ctx, updateLinks(tx), updateArguments(w.changed)...); err != nil {
		return err
	}
	for _, l := range w.redirected {
		if err := s.checkLoop(ctx, tx, l, l.Destinations(), nil); err != nil {
			return fmt.Errorf("the link %s: %w", l.Spelled(), err)
		}
	}
	queueHistory(batch, w.replaced, w.deleted)
	queueCampaigns(batch, w.changed)
	wordindex.Queue(batch, w.reworded)
	w.left.queue(batch)
	queueFormerIDs(batch, w.formerIDs)
	return s.queueTally(ctx, tx, batch, w.labelled, w.unlabelled)
}

func changedFields(before, after *Link) []string {
	var old, current map[string]json.RawMessage
	_ = json.Unmarshal(mustJSON(&before.Settings), &old) // objects both
	_ = json.Unmarshal(mustJSON(&after.Settings), &current)
	differs := map[string]bool{"password": before.PasswordHash != after.PasswordHash}
	for _, side := range []map[string]json.RawMessage{old, current} {
		for name := range side {
			differs[name] = string(old[name]) != string(current[name])
		}
	}
	maps.DeleteFunc(differs, func(_ string, changed bool) bool { return !changed })
	return slices.Sorted(maps.Keys(differs))
}
