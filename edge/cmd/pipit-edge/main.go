// Command pipit-edge answers Pipit's redirects.
package main

import (
	"context"

	"pipit/edge"
	"pipit/shared/cli"
)

type grammar struct {
	cli.Common
	edge.Config
}

func (g *grammar) Run(ctx context.Context) error { return edge.Run(ctx, g.Config) }

func main() {
	const about = "Answers Pipit's redirects. Every flag has a variable: --edge-token is PIPIT_EDGE_TOKEN."
	cli.Main("pipit-edge", about, &grammar{})
}
