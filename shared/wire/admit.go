package wire

import (
	"net/netip"
	"time"

	"pipit/shared/linkkey"
)

// AttemptLifetime is how long after its spend an attempt arrives without spending again.
const AttemptLifetime = 2 * time.Minute

// Admission asks control to let one visitor through a link that has a password
// or a click limit. It may spend a click, so it is never sent twice.
type Admission struct {
	Domain   uint32     `json:"domain"`
	Code     string     `json:"code"`
	Version  uint32     `json:"version"` // of the link that the edge would serve
	Password string     `json:"password,omitempty"`
	Addr     netip.Addr `json:"addr"`
	Attempt  string     `json:"attempt,omitempty"` // a random token, the same when the visitor repeats the attempt
}

// Key returns the link's key.
func (a *Admission) Key() linkkey.Key { return linkkey.Key{Domain: a.Domain, Code: a.Code} }

// Verdict is control's answer to an Admission.
type Verdict struct {
	Result     string `json:"result"`
	RetryAfter int    `json:"retry_after,omitempty"` // seconds, when throttled
	Click      int64  `json:"click,omitempty"`       // which of a limited link's clicks the visitor holds, from 1
}

// The results of an admission.
const (
	Admitted      = "admitted"
	UsedUp        = "used_up"
	WrongPassword = "wrong_password"
	Throttled     = "throttled"
	Changed       = "changed" // the link is newer than the edge's; nothing was spent
	Busy          = "busy"    // this link kept the visitor waiting too long; a click may be spent
)
