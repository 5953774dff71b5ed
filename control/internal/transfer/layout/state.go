package layout

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"pipit/control/internal/links"
	"pipit/control/internal/transfer/option"
	"pipit/control/internal/transfer/table"
	"pipit/shared/linkkey"
)

// question is a doubt about a whole column. It stops the file, where another fault refuses one row.
type question struct{ error }

func (q question) Unwrap() error { return q.error }

func isQuestion(err error) bool {
	_, ok := errors.AsType[question](err)
	return ok
}

// The statuses that are understood, as table.Key spells them.
var (
	openStatuses   = strings.Fields("active enabled live ok open public published true 200 301 302 307 308")
	closedStatuses = strings.Fields("disabled inactive deactivated paused suspended deleted removed trashed blocked " +
		"banned revoked usedup spent expired private locked passwordprotected protected limited scheduled")
)

// isSet reports a value other than nothing and "no".
func isSet(text string) bool {
	if table.Missing(text) || text == "{}" || text == "[]" {
		return false
	}
	yes, err := table.ParseBool(text)
	return yes || err != nil
}

func isYes(text string) bool {
	yes, _ := table.ParseBool(text)
	return yes || slices.Contains(openStatuses, table.Key(text))
}

// state keeps a link that was not open to everyone from becoming so. Where a column may say that, it asks.
func (r *rowReader) state(link *links.Draft) {
	for column, role := range r.roles {
		if role != roleExpiry {
			continue
		}
		if end := r.timeAt(column); end != nil && (link.ExpiresAt == nil || end.Before(*link.ExpiresAt)) {
			link.ExpiresAt = end
		}
	}
	for column, role := range r.roles {
		text := r.row.Cell(column)
		switch {
		case role == rolePassword && isSet(text):
			link.Disabled = true
			r.note("has a password, which does not carry over, so it is imported disabled; " +
				"set a password, then enable it")
		case role == roleCloses && isSet(text),
			role == roleOpens && !isYes(text),
			role == roleOpenIf && !slices.Contains(r.openValues[column], strings.ToLower(text)),
			role == roleStatus && closedBy(table.Key(text), link):
			link.Disabled = true
			r.note(fmt.Sprintf("is imported disabled because of its column %q", r.columns.name(column)))
		}
	}
	for column := range r.roles {
		if !link.Disabled && r.fault == nil && r.mayClose(column) {
			r.fault = question{option.Errorf("the column %q may say that a link is protected, limited, expired or "+
				"deleted; name it in %s (a value disables the link), %s (as NAME=VALUE; other values disable it), "+
				"%s, %s or %s", r.handle(column), option.ClosedColumn, option.OpenIf, option.ExpiryColumn,
				option.LimitColumn, option.IgnoreColumn)}
		}
	}
}

// closedBy reports a status that the link's own dates and limit do not bring about.
func closedBy(status string, link *links.Draft) bool {
	switch status {
	case "expired":
		return !link.Expired(time.Now())
	case "scheduled":
		return link.Started(time.Now())
	case statusLimited:
		return link.MaxClicks == 0
	}
	return slices.Contains(closedStatuses, status)
}

// mayClose reports a cell that is not understood, and whose name or value suggests a closed link.
func (r *rowReader) mayClose(column int) bool {
	role, text := r.roles[column], r.row.Cell(column)
	switch {
	case role == roleIgnored || role > roleMayRoute && role != roleStatus || table.Missing(text):
		return false
	case role == roleStatus:
		return !isYes(text) && !slices.Contains(closedStatuses, table.Key(text))
	case role == roleMayOpen:
		return !slices.Contains(openStatuses, table.Key(text))
	case role == roleMayClose:
		return isSet(text)
	case r.flat || text[0] != '{' && text[0] != '[' || !json.Valid([]byte(text)):
		return len(text) < 20 && slices.Contains(closedStatuses, table.Key(text))
	}
	// A database's export can have JSON in a cell.
	return slices.ContainsFunc(membersOf("", json.RawMessage(text), maxDepth), func(m member) bool {
		switch roleOf(m.name) {
		case roleMayOpen, roleOpens, roleStatus:
			return !table.Missing(m.cell) && !isYes(m.cell)
		case roleMayClose, rolePassword, roleCloses, roleExpiry:
			return isSet(m.cell)
		default:
			return false
		}
	})
}

// checkCodeless asks before a link gets a new code, if its row may have one.
func (r *rowReader) checkCodeless() {
	if r.at[fieldCode] >= 0 || r.at[fieldShortURL] >= 0 {
		return
	}
	for column, role := range r.roles {
		if role != roleMayBeCode || r.fault != nil {
			continue
		}
		_, code, _ := splitShortURL(r.row.Cell(column))
		if linkkey.CheckCode(code) == nil {
			r.fault = question{option.Errorf("the column %q may hold codes, such as %.40q; "+
				"name it in %s to keep them, or in %s to give the links new ones",
				r.handle(column), code, option.CodeColumn, option.IgnoreColumn)}
		}
	}
}
