package links

import (
	"cmp"
	"time"

	"pipit/control/internal/analytics"
	"pipit/shared/behaviour"
	"pipit/shared/linkkey"
	"pipit/shared/wire"
)

// Settings are what a link's owner can edit.
type Settings struct {
	URL        string   `json:"url" doc:"The destination, up to 16 KiB." example:"https://example.com/sale"`
	Title      string   `json:"title,omitempty" maxLength:"1000"`
	Tags       []string `json:"tags,omitempty" maxItems:"50"`
	Campaign   string   `json:"campaign,omitempty" maxLength:"100" doc:"A campaign's name. A new one is made on first use."`
	ExternalID string   `json:"external_id,omitempty" maxLength:"255" doc:"Your own ID of the link or its recipient."`
	Disabled   bool     `json:"disabled,omitempty"`
	behaviour.Limits
	behaviour.Options
}

// Link is a row of the table. Of a deleted one, only the key, the origin and the fallback are left.
type Link struct {
	linkkey.Key
	Spelling  string // the code as it was typed, where that differs
	Workspace int32
	Version   uint32
	Settings
	PasswordHash string
	Deleted      bool
	Blocked      string // why it is held as harmful
	Spent        int64  // of MaxClicks
	Imported     analytics.Imported
	Paused       bool // it is disabled because its whole campaign was
	CreatedBy    string
	CreatedAt    time.Time
	UpdatedBy    string
	UpdatedAt    *time.Time
	archive      int64 // the block that holds its body
	filled       *filled
	claim        int32 // of a personal link from a bulk job
	clocked      bool  // CreatedAt is not an imported time; known only to its creation
	held         bool  // edges are to refuse it while a job ends its campaign
}

// The statuses of a link.
const (
	StatusActive    = "active"
	StatusScheduled = "scheduled"
	StatusExpired   = "expired"
	StatusUsedUp    = "used_up"
	StatusDisabled  = "disabled"
	StatusBlocked   = "blocked"
	StatusDeleted   = "deleted"
)

// Status says in one word what a visitor would get.
func (l *Link) Status(now time.Time) string {
	switch {
	case l.Deleted:
		return StatusDeleted
	case l.Blocked != "":
		return StatusBlocked
	case l.Disabled:
		return StatusDisabled
	case l.UsedUp():
		return StatusUsedUp
	case l.Expired(now):
		return StatusExpired
	case !l.Started(now):
		return StatusScheduled
	}
	return StatusActive
}

// Spelled returns the code as its owner knows it.
func (l *Link) Spelled() string { return cmp.Or(l.Spelling, l.Code) }

// UsedUp reports whether the link has spent all of its clicks.
func (l *Link) UsedUp() bool { return l.MaxClicks > 0 && l.Spent >= l.MaxClicks }

func (l *Link) behaviour() *behaviour.Behaviour {
	b := &behaviour.Behaviour{Limits: l.Limits, Options: l.Options, Protected: l.PasswordHash != ""}
	b.Rules = behaviour.NamedByID(l.Rules)
	return b
}

func (l *Link) edgeSettings() []string {
	return append(wire.LinkSettings(l.behaviour()), wire.CodeSettings(l.Code)...)
}

// ForEdge leaves out all that an edge has no use for. A nil link is a missing one.
func (l *Link) ForEdge(stamp wire.Stamp) wire.Link {
	if l == nil {
		return wire.Link{Stamp: stamp}
	}
	out := wire.Link{Stamp: stamp, Version: l.Version, Workspace: l.Workspace}
	b := l.behaviour()
	// A link that has ended still answers for the paths below it.
	ended := &behaviour.Behaviour{Options: behaviour.Options{ForwardPath: l.ForwardPath}}
	switch {
	case l.Blocked != "" && !l.Deleted:
		out.State, b = wire.Blocked, ended
	case l.Deleted || l.Disabled || l.held || l.UsedUp():
		out.State, b = wire.Gone, ended
		if l.Blocked == "" {
			b.FallbackURL = l.FallbackURL
		}
	default:
		out.State, out.URL = wire.Live, l.URL
	}
	if !b.Plain() {
		out.Behaviour = b
	}
	return out
}

// Tombstone reduces the link to what keeps its code taken.
func (l *Link) Tombstone(keepFallback bool) {
	fallback := l.FallbackURL
	l.Settings = Settings{Options: behaviour.Options{ForwardPath: l.ForwardPath}}
	l.PasswordHash, l.Spent, l.Deleted = "", 0, true
	if keepFallback && l.Blocked == "" {
		l.FallbackURL = fallback
	}
}

// Position is where a link stands among its workspace's, which are ordered by age.
type Position struct {
	At     time.Time `json:"t"`
	Code   string    `json:"c"`
	Domain uint32    `json:"d"`
}

// Position returns the link's position.
func (l *Link) Position() Position { return Position{l.CreatedAt, l.Code, l.Domain} }

// Compare orders positions, oldest first.
func (p Position) Compare(q Position) int {
	return cmp.Or(p.At.Compare(q.At), cmp.Compare(p.Code, q.Code), cmp.Compare(p.Domain, q.Domain))
}

// Keys returns the keys of links.
func Keys(links []*Link) []linkkey.Key {
	return column(links, func(l *Link) linkkey.Key { return l.Key })
}

// now is as exact as the database, so that a link reads back as it was written.
func now() time.Time { return time.Now().UTC().Truncate(time.Microsecond) }
