package main

import (
	"context"
	"strconv"
	"strings"

	"pipit/control/internal/cli/display"
	"pipit/control/internal/destination"
	"pipit/control/internal/links"
)

type editLink struct {
	linkRef
	linkChanges `group:"Settings"`
	Unset       []string `placeholder:"SETTING" enum:"title,tags,campaign,external-id,starts-at,expires-at,max-clicks,fallback-url,password,rate-limit,rules,preview" help:"Settings to remove: ${enum}."`
}

type linkChanges struct {
	URL *string `json:"url,omitzero" help:"The destination."`
	linkSettings
}

func (c *editLink) Run(ctx context.Context, s *session) error {
	if err := c.takePassword(ctx); err != nil {
		return err
	}
	return edit(ctx, s, c.at(), c.linkChanges, c.Unset, describeLink)
}

type (
	disableLink struct{ linkRef }
	enableLink  struct{ linkRef }
)

func (c *disableLink) Run(ctx context.Context, s *session) error { return c.setDisabled(ctx, s, true) }
func (c *enableLink) Run(ctx context.Context, s *session) error  { return c.setDisabled(ctx, s, false) }

func (r linkRef) setDisabled(ctx context.Context, s *session, disabled bool) error {
	return show(ctx, s, r.at().patch(), &map[string]bool{"disabled": disabled}, describeStatus)
}

func describeStatus(l links.View) [][]string { return line(l.ShortURL + " is " + l.Status) }

type deleteLink struct {
	linkRef
	DropFallback bool `help:"Also end the redirect to its fallback URL, even if the link is deleted already."`
}

func (c *deleteLink) Run(ctx context.Context, s *session) error {
	l, _ := call[links.View](ctx, s, c.at(), noBody) // only for its fallback; the delete reports what is wrong
	err := remove(ctx, s, c.at().with("keep_fallback", strconv.FormatBool(!c.DropFallback)), "deleted", c.Link)
	if err != nil || c.DropFallback || s.json || l.Fallback() == "" {
		return err
	}
	return present(s, l, saying[links.View]("its visitors go on to "+l.Fallback()+"; --drop-fallback ends that"))
}

type linkHistory struct {
	linkRef
	paging
}

func (c *linkHistory) Run(ctx context.Context, s *session) error {
	const header = "VERSION,AT,BY,DISABLED,TITLE,DESTINATION,CHANGED"
	return list(ctx, s, c.at("history"), c.paging, header, func(r links.Revision) []string {
		return []string{strconv.Itoa(int(r.Version)), display.Time(&r.At), r.Author, display.Yes(r.Disabled),
			display.Cut(r.Title, 30), destination.Readable(r.URL), strings.Join(r.Changed, " ")}
	})
}

type restoreLink struct {
	linkRef
	Number int32 `arg:"" name:"version" help:"As in the link's history."`
}

func (c *restoreLink) Run(ctx context.Context, s *session) error {
	describe := func(r links.Restored) [][]string {
		return append(describeLink(r.View), fields("Note", strings.Join(r.Notes, " "))...)
	}
	return show(ctx, s, c.at("restore").post(), &map[string]int32{"version": c.Number}, describe)
}
