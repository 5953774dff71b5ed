package main

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/alecthomas/kong"

	"pipit/control/internal/safety"
)

type policyCommand struct {
	remote
	Get getPolicy `cmd:"" default:"1" help:"Show where the workspace's links may lead (the default)." example:"policy"`
	Set setPolicy `cmd:"" help:"Replace the lists that are given, and keep the others." example:"policy set --blocked-hosts bad.example,worse.example\npolicy set --allowed-schemes https --allowed-hosts ''"`
}

func describePolicy(p safety.Policy) [][]string {
	const open = "all that the installation allows"
	return fields("Allowed schemes", cmp.Or(strings.Join(p.AllowedSchemes, ", "), open),
		"Allowed hosts", cmp.Or(strings.Join(p.AllowedHosts, ", "), open),
		"Blocked hosts", cmp.Or(strings.Join(p.BlockedHosts, ", "), "none of its own"))
}

type getPolicy struct{}

func (*getPolicy) Run(ctx context.Context, s *session) error {
	return show(ctx, s, at("policy"), noBody, describePolicy)
}

type setPolicy struct {
	AllowedSchemes []string `placeholder:"SCHEME" help:"Only these schemes. '' empties a list."`
	AllowedHosts   []string `placeholder:"HOST" help:"Only these hosts and their subdomains."`
	BlockedHosts   []string `placeholder:"HOST" help:"Never these hosts or their subdomains. Existing links to them are blocked."`
}

func (c *setPolicy) Run(ctx context.Context, s *session, parsed *kong.Context) error {
	policy, err := call[safety.Policy](ctx, s, at("policy"), noBody)
	if err != nil {
		return err
	}
	given := false
	for name, lists := range map[string][2]*[]string{
		"allowed-schemes": {&policy.AllowedSchemes, &c.AllowedSchemes},
		"allowed-hosts":   {&policy.AllowedHosts, &c.AllowedHosts},
		"blocked-hosts":   {&policy.BlockedHosts, &c.BlockedHosts},
	} {
		// An empty list looks like none, so the command line is asked.
		if slices.ContainsFunc(parsed.Path, func(p *kong.Path) bool { return p.Flag != nil && p.Flag.Name == name }) {
			*lists[0], given = *lists[1], true
		}
	}
	if !given {
		return errNoChange
	}
	return show(ctx, s, at("policy").put(), &policy, describePolicy)
}
