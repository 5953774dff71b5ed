package dnsrecords

import (
	"context"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	"pipit/control/internal/plumbing/problem"
)

// Verify refuses a name that the workspace has not proved, and says how to. Without --verify-domains any name passes.
//
// The record's value is no secret, since DNS shows it to all. It names the one workspace that the owner of the name
// lets in. So nothing is stored before the proof, and nobody can hold a name by asking for it first.
func (c *Checker) Verify(ctx context.Context, workspace int32, name string) error {
	if c == nil || !c.config.VerifyDomains {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, lookupTimeout)
	defer cancel()
	digest := sha256.Sum256(fmt.Appendf(nil, "pipit domain proof 1 %d %d %s", c.installation(), workspace, name))
	record, want := "_pipit."+name, fmt.Sprintf("pipit-verification=%x", digest[:16])
	found, err := c.resolver.LookupTXT(ctx, record+".")
	// Some providers' forms keep the quotes and spaces that are pasted with a value.
	if slices.ContainsFunc(found, func(value string) bool { return strings.Trim(value, `" `) == want }) {
		return nil
	}
	now := "DNS has no such record yet"
	if err := unlessAbsent(err); err != nil {
		now = "Just now " + err.Error()
	} else if len(found) > 0 {
		now = "DNS has another value there"
	}
	return problem.Invalid("name",
		"must be proved first: set a TXT record at %s with the value %s and add the domain again. %s",
		record, want, now)
}
