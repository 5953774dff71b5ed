package dashboard

import (
	"bytes"
	"encoding/json"
	"maps"
	"math"
	"slices"
	"strings"
	"time"

	"pipit/control/internal/links"
)

type historyPage struct {
	Link     *link
	Versions []version
	Next     *string
}

type version struct {
	links.Revision
	Changes []change // against the version before, if that is on the page
}

type change struct{ Setting, From, To string }

func (d *Dashboard) historyPage(v *visit) error {
	_, shown, err := d.shownLink(v)
	if err != nil {
		return err
	}
	list, err := d.Links.History(v.ctx, v.Actor, v.ref(), v.paging())
	p := historyPage{Link: shown, Next: list.NextCursor}
	for i, revision := range list.Items {
		var before map[string]json.RawMessage
		if i+1 < len(list.Items) {
			before = settingsMembers(&list.Items[i+1].Settings)
		}
		entry, changed := version{Revision: revision}, differences(before, settingsMembers(&revision.Settings))
		for _, name := range slices.Sorted(maps.Keys(changed)) {
			entry.Changes = append(entry.Changes, change{name, v.describe(before[name]), v.describe(changed[name])})
		}
		p.Versions = append(p.Versions, entry)
	}
	return v.show(err, "history", "History of "+bare(shown.ShortURL), p)
}

// settingsMembers returns the settings as the members of their JSON object.
func settingsMembers(s *links.Settings) (object map[string]json.RawMessage) {
	text, _ := json.Marshal(s) // plain data
	_ = json.Unmarshal(text, &object)
	return object
}

// differences returns the members that have changed, with their new values.
func differences(before, after map[string]json.RawMessage) map[string]json.RawMessage {
	changed := map[string]json.RawMessage{}
	for _, side := range []map[string]json.RawMessage{before, after} {
		for name := range side {
			if !bytes.Equal(before[name], after[name]) {
				changed[name] = after[name] // nil for one that is gone
			}
		}
	}
	return changed
}

// describe words a setting's value.
func (v *visit) describe(value json.RawMessage) string {
	var (
		moment time.Time
		text   string
		list   []string
		rules  []json.RawMessage
	)
	switch {
	case value == nil:
		return ""
	case string(value) == "true":
		return "on"
	case json.Unmarshal(value, &moment) == nil:
		return v.When(moment)
	case json.Unmarshal(value, &text) == nil:
		return text
	case json.Unmarshal(value, &list) == nil:
		return strings.Join(list, ", ")
	case json.Unmarshal(value, &rules) == nil:
		return counted(int64(len(rules)), "rule")
	}
	return strings.NewReplacer(`{`, "", `}`, "", `"`, "", `:`, " ", `,`, ", ").Replace(string(value))
}

func (d *Dashboard) restore(v *visit) error {
	restored, err := d.Links.Restore(v.ctx, v.Actor, v.ref(), int32(min(v.id(), math.MaxInt32)))
	return v.finish(err, link{View: restored}.At("/links/history"), "That version is live again.")
}
