package api

import (
	"context"

	"pipit/control/internal/access"
	"pipit/control/internal/campaigns"
	"pipit/control/internal/links/search"
	"pipit/control/internal/plumbing/page"
)

// TagName is a tag's new name.
type TagName struct {
	Name string `json:"name" maxLength:"100" doc:"If it is in use, the two tags become one."`
}

func (a *API) tagRoutes() {
	handle(a, viewer("GET /v1/tags", "listTags", "List tags by name, with the number of their links"),
		func(ctx context.Context, actor access.Actor, in *struct {
			Q string `query:"q" doc:"A part of the name, in any case."`
			page.Request
		}) (page.Of[search.TagCount], error) {
			return a.Search.TagPage(ctx, actor, in.Q, in.Request)
		})
	acceptAt[namedWithBody](a, editor("PATCH /v1/tags/{name}", "renameTag",
		"Rename a tag, and wait up to 10 s for that job").accepted(),
		func(ctx context.Context, actor access.Actor, tag string, wanted TagName) (campaigns.Job, error) {
			return a.Campaigns.RenameTag(ctx, actor, tag, wanted.Name)
		})
	handle(a, editor("DELETE /v1/tags/{name}", "deleteTag",
		"Take a tag from its links, and wait up to 10 s for that job").accepted(), at[Named](a.Campaigns.DeleteTag))
	handle(a, viewer("GET /v1/tag-jobs/{id}", "getTagJob", "Read the progress of such a job"),
		at[Numbered](a.Campaigns.TagJob))
}
