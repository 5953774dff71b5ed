package wire

import (
	"net/netip"

	"pipit/shared/linkkey"
)

// Admission asks control to let one visitor through a link that has a password
// or a click limit. It may spend a click, so it is never sent twice.
type Admission struct {
	Domain   uint32     `json:"domain"`
	Code     string     `json:"code"`
	Version  uint32     `json:"version"` // of the link that the edge would serve
	Password string     `json:"password,omitempty"`
	Addr     netip.Addr `json:"addr"`
}

// Key returns the link's key.
func (a *Admission) Key() linkkey.Key { return linkkey.Key{Domain: a.Domain, Code: a.Code} }

// Verdict is control's answer to an Admission.
type Verdict struct {
	Result     string `json:"result"`
	RetryAfter int    `json:"retry_after,omitempty"` // seconds, when throttled
}

// The results of an admission.
const (
	Admitted      = "admitted"
	UsedUp        = "used_up"
	WrongPassword = "wrong_password"
	Throttled     = "throttled"
	Changed       = "changed" // the link is newer than the edge's; nothing was spent
)
