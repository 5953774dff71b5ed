package main

import (
	"context"

	"pipit/control/internal/cli/display"
	"pipit/control/internal/links/search"
)

type tagsCommand struct {
	remote
	List   listTags  `cmd:"" default:"withargs" help:"List tags, with the number of their links (the default)." example:"tags"`
	Rename renameTag `cmd:"" help:"Rename a tag on all of its links. Earlier clicks stay under the old name." example:"tags rename newsleter newsletter"`
	Delete deleteTag `cmd:"" help:"Take a tag from all of its links." example:"tags delete draft"`
}

type listTags struct{ paging }

func (c *listTags) Run(ctx context.Context, s *session) error {
	return list(ctx, s, at("tags"), c.paging, "TAG,LINKS", func(t search.TagCount) []string {
		return []string{t.Tag, display.Count(t.Links)}
	})
}

type deleteTag struct {
	Tag string `arg:"" json:"-" help:"The tag."`
}

type renameTag struct {
	deleteTag
	Name string `arg:"" json:"name" help:"Its new name."`
}

func (c *renameTag) Run(ctx context.Context, s *session) error {
	return runJob(ctx, s, at("tags", c.Tag).patch(), c, waiting{})
}

func (c *deleteTag) Run(ctx context.Context, s *session) error {
	return runJob(ctx, s, at("tags", c.Tag).delete(), noBody, waiting{})
}
