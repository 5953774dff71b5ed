package safety

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"

	"pipit/control/internal/access"
	"pipit/control/internal/destination"
	"pipit/control/internal/plumbing/etag"
	"pipit/control/internal/plumbing/problem"
	"pipit/control/internal/postgres"
	"pipit/control/internal/safety/blocklist"
)

// Policy says where links may lead. A workspace's can only narrow the installation's.
type Policy struct {
	AllowedSchemes []string `json:"allowed_schemes" required:"false" maxItems:"100" doc:"Empty allows all that the installation does."`
	AllowedHosts   []string `json:"allowed_hosts" required:"false" maxItems:"10000" doc:"If not empty, only these hosts and their subdomains."`
	BlockedHosts   []string `json:"blocked_hosts" required:"false" maxItems:"10000" doc:"With their subdomains. Existing links to them are blocked for as long as they are here."`
}

type compiledPolicy struct {
	owner            string // as an error names it
	schemes          []string
	allowed, blocked blocklist.Hosts
}

var schemePattern = regexp.MustCompile(`^[a-z][a-z0-9+.-]{0,63}$`)

func (p Policy) compile(owner string) (c *compiledPolicy, field string, err error) {
	c = &compiledPolicy{owner: owner}
	for _, scheme := range p.AllowedSchemes {
		scheme = strings.ToLower(strings.TrimRight(scheme, ":/"))
		if !schemePattern.MatchString(scheme) {
			return nil, "allowed_schemes", fmt.Errorf("%.80q is not a scheme such as https", scheme)
		}
		if slices.Contains(destination.Unsafe, scheme) {
			return nil, "allowed_schemes", fmt.Errorf("%s can never be allowed", scheme)
		}
		c.schemes = append(c.schemes, scheme)
	}
	c.allowed, err = blocklist.ParseHosts(p.AllowedHosts)
	if err != nil {
		return nil, "allowed_hosts", err
	}
	c.blocked, err = blocklist.ParseHosts(p.BlockedHosts)
	if err != nil {
		return nil, "blocked_hosts", err
	}
	return c, "", nil
}

// refusal continues a sentence about the field, or is empty.
func (c *compiledPolicy) refusal(u destination.URL) string {
	if len(c.schemes) > 0 && !slices.Contains(c.schemes, u.Scheme) {
		return fmt.Sprintf("has the scheme %s:, and %s allows only %s",
			u.Scheme, c.owner, strings.Join(c.schemes, ", "))
	}
	if _, ok := c.allowed.Match(u.Host); c.allowed.Len() > 0 && !ok && (u.Web() || u.Host != "") {
		return fmt.Sprintf("leads to %s, which is not among the hosts that %s allows", u.Host, c.owner)
	}
	return c.block(u)
}

func (c *compiledPolicy) block(u destination.URL) string {
	if entry, ok := c.blocked.Match(u.Host); ok {
		return fmt.Sprintf("leads to %s, which %s blocks", entry, c.owner)
	}
	return ""
}

// Policy returns the workspace's own policy.
func (s *Service) Policy(ctx context.Context, actor access.Actor) (Policy, error) {
	p, err := postgres.Value[Policy](ctx, s.db, `SELECT policy FROM workspaces WHERE id = $1`, actor.Workspace)
	return p.filled(), err
}

func (p Policy) filled() Policy {
	notNil := func(list []string) []string { return append([]string{}, list...) }
	return Policy{notNil(p.AllowedSchemes), notNil(p.AllowedHosts), notNil(p.BlockedHosts)}
}

// SetPolicy replaces the workspace's policy, which starts a rescan of its links.
func (s *Service) SetPolicy(ctx context.Context, actor access.Actor, p Policy) (Policy, error) {
	return s.UpdatePolicy(ctx, actor, func(stored *Policy) error {
		*stored = p
		return nil
	})
}

// UpdatePolicy edits the workspace's policy, which nobody else can change meanwhile.
func (s *Service) UpdatePolicy(ctx context.Context, actor access.Actor, edit func(*Policy) error) (Policy, error) {
	var p Policy
	if err := actor.Need(access.Admin); err != nil {
		return p, err
	}
	defer s.policies.Clear()
	err := s.db.Tx(ctx, func(tx pgx.Tx) error {
		const lock = `SELECT policy FROM workspaces WHERE id = $1 FOR NO KEY UPDATE`
		if err := tx.QueryRow(ctx, lock, actor.Workspace).Scan(&p); err != nil {
			return err
		}
		before := p.filled()
		if err := cmp.Or(etag.Check(ctx, p.ETag()), edit(&p)); err != nil {
			return err
		}
		if _, field, err := p.compile(""); err != nil {
			return problem.Invalid(field, "%v", err)
		}
		const update = `UPDATE workspaces SET policy = $2, policy_version = policy_version + 1 WHERE id = $1`
		if _, err := tx.Exec(ctx, update, actor.Workspace, p); err != nil {
			return err
		}
		return actor.Record(ctx, tx, "policy.changed", "policy", p.since(before))
	})
	return p.filled(), err
}

// since names every entry that a policy has gained or lost.
func (p Policy) since(before Policy) string {
	var changes []string
	note := func(what string, these, those []string) {
		those = slices.Sorted(slices.Values(those))
		only := slices.DeleteFunc(slices.Clone(these), func(entry string) bool {
			_, found := slices.BinarySearch(those, entry)
			return found
		})
		if len(only) > 0 {
			changes = append(changes, what+": "+strings.Join(only, ", "))
		}
	}
	note("allowed schemes added", p.AllowedSchemes, before.AllowedSchemes)
	note("allowed schemes removed", before.AllowedSchemes, p.AllowedSchemes)
	note("allowed hosts added", p.AllowedHosts, before.AllowedHosts)
	note("allowed hosts removed", before.AllowedHosts, p.AllowedHosts)
	note("blocked hosts added", p.BlockedHosts, before.BlockedHosts)
	note("blocked hosts removed", before.BlockedHosts, p.BlockedHosts)
	return strings.Join(changes, "; ")
}

// ETag changes with the policy.
func (p Policy) ETag() string { return etag.Of(p.filled()) }

func (s *Service) loadPolicy(ctx context.Context, workspace int32) (*compiledPolicy, error) {
	p, err := s.Policy(ctx, access.System(workspace))
	if err != nil {
		return nil, err
	}
	c, _, err := p.compile("this workspace")
	return c, err
}
