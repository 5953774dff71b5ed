package main

import (
	"context"
	"maps"
	"slices"
	"strconv"
	"strings"

	"pipit/control/internal/cli/display"
	"pipit/control/internal/destination"
	"pipit/control/internal/domains"
	"pipit/control/internal/links"
)

type domainsCommand struct {
	remote
	List    listDomains  `cmd:"" default:"1" help:"List the domains that the workspace can use (the default)." example:"domains"`
	Add     addDomain    `cmd:"" aliases:"create" help:"Register a domain." example:"domains add go.example.com --case-insensitive"`
	Get     getDomain    `cmd:"" help:"Show a domain, with its DNS and its certificate." example:"domains get go.example.com"`
	Set     setDomain    `cmd:"" help:"Change a domain's settings." example:"domains set go.example.com --root-url https://example.com --unset cutover-url\ndomains set go.example.com --assetlinks assetlinks.json"`
	Codes   nextCodes    `cmd:"" help:"Show how many generated codes of each length a domain has left." example:"domains codes go.example.com"`
	Sent    listSent     `cmd:"" help:"List the unknown codes that went on to the old service." example:"domains sent go.example.com --all"`
	Unknown listUnknown  `cmd:"" help:"List the most requested unknown codes." example:"domains unknown go.example.com"`
	Retry   retryDomain  `cmd:"" help:"Order a domain's certificate again, as soon as the authority allows." example:"domains retry go.example.com"`
	Delete  deleteDomain `cmd:"" help:"Remove a domain that has no links." example:"domains delete go.example.com"`
}

type domainName struct {
	Name string `json:"name" arg:"" help:"A host name such as go.example.com."`
}

// domainSettings are flags and their JSON. A flag that is not given is left out.
type domainSettings struct {
	RootURL     *string  `json:"root_url,omitzero" placeholder:"URL" help:"Where / leads."`
	NotFoundURL *string  `json:"not_found_url,omitzero" placeholder:"URL" help:"Where unknown codes lead."`
	CutoverURL  *string  `json:"cutover_url,omitzero" placeholder:"URL" help:"The old service. Unknown codes are sent on to it with their path and query."`
	CodeLength  *int     `json:"code_length,omitzero" placeholder:"N" help:"The least length of its generated codes, from 4 to 10."`
	AppleApps   jsonFile `json:"apple_app_site_association,omitzero" name:"apple-app-site-association" placeholder:"FILE" help:"The file to serve for iOS apps."`
	AndroidApps jsonFile `json:"assetlinks,omitzero" name:"assetlinks" placeholder:"FILE" help:"The file to serve for Android apps."`
	Shared      bool     `json:"shared,omitzero" help:"Let every workspace make links on it. Only the operator may, and it cannot be taken back."`
}

func describeDomain(d domains.View) [][]string {
	settings := fields("Name", bothSpellings(d.Name), "Default", display.Yes(d.Default),
		"Shared", display.Yes(d.Shared), "Case-insensitive", display.Yes(d.CaseInsensitive),
		"Root URL", d.RootURL, "Not-found URL", d.NotFoundURL, "Cut-over URL", d.CutoverURL,
		"Code length", strings.TrimPrefix(strconv.Itoa(d.CodeLength), "0"),
		"iOS apps", display.Cut(string(d.AppleApps), 80), "Android apps", display.Cut(string(d.AndroidApps), 80))
	for _, setting := range slices.Sorted(maps.Keys(d.Blocked)) {
		settings = append(settings, []string{"Blocked", setting + " " + d.Blocked[setting]})
	}
	return append(settings, hostingFields(d)...)
}

type listDomains struct{}

func (*listDomains) Run(ctx context.Context, s *session) error {
	const heading = "NAME,DEFAULT,SHARED,ANY CASE,ROOT URL,DNS RECORD,DNS NOW,CERTIFICATE"
	return list(ctx, s, at("domains").with("dns", "true"), everything, heading, func(d domains.View) []string {
		return []string{destination.Readable(d.Name), display.Yes(d.Default), display.Yes(d.Shared),
			display.Yes(d.CaseInsensitive), destination.Readable(d.RootURL),
			recordsOf(d.DNS), answerOf(d.DNS), certificateOf(d.Certificate)}
	})
}

type addDomain struct {
	domainName
	CaseInsensitive bool `json:"case_insensitive,omitzero" help:"Codes match in any case. It cannot be changed later."`
	domainSettings
}

func (c *addDomain) Run(ctx context.Context, s *session) error {
	return show(ctx, s, at("domains").post(), c, describeDomain)
}

type getDomain struct{ domainName }

func (c *getDomain) Run(ctx context.Context, s *session) error {
	return show(ctx, s, at("domains", c.Name).with("dns", "true"), noBody, describeDomain)
}

type setDomain struct {
	domainName
	domainSettings
	Unset []string `placeholder:"SETTING" enum:"root-url,not-found-url,cutover-url,code-length,apple-app-site-association,assetlinks" help:"Settings to remove: ${enum}."`
}

func (c *setDomain) Run(ctx context.Context, s *session) error {
	return edit(ctx, s, at("domains", c.Name), c.domainSettings, c.Unset, describeDomain)
}

type nextCodes struct{ domainName }

func (c *nextCodes) Run(ctx context.Context, s *session) error {
	return show(ctx, s, at("domains", c.Name, "codes"), noBody, func(next links.NextCodes) [][]string {
		rows := [][]string{{"LENGTH", "LEFT"}}
		for _, supply := range next.Supplies {
			rows = append(rows, []string{strconv.Itoa(supply.Length), display.Count(supply.Left)})
		}
		return rows
	})
}

type listSent struct {
	domainName
	paging
}

func (c *listSent) Run(ctx context.Context, s *session) error {
	const header = "CODE,VISITS,LAST"
	return list(ctx, s, at("domains", c.Name, "cutover"), c.paging, header, func(sent domains.Sent) []string {
		return []string{sent.Code, display.Count(sent.Visits), display.Time(&sent.LastAt)}
	})
}

type listUnknown struct{ domainName }

func (c *listUnknown) Run(ctx context.Context, s *session) error {
	row := func(u domains.UnknownCode) []string {
		return []string{u.Code, display.Count(u.Visits), display.Time(&u.LastAt)}
	}
	return list(ctx, s, at("domains", c.Name, "unknown"), everything, "CODE,VISITS,LAST", row)
}

type deleteDomain struct{ domainName }

func (c *deleteDomain) Run(ctx context.Context, s *session) error {
	return remove(ctx, s, at("domains", c.Name), "deleted", c.Name)
}
