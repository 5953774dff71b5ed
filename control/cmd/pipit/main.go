// Command pipit is Pipit's control plane and its command-line client.
package main

import "pipit/shared/cli"

type grammar struct {
	cli.Common

	Up    upCommand    `cmd:"" group:"Run" help:"Run all of Pipit on this machine, with a private Postgres and Redis."`
	Serve serveCommand `cmd:"" group:"Run" help:"Run the control plane: the API, the dashboard and the edges' feed."`

	Shorten shortenCommand `cmd:"" group:"Links" help:"Make a short link."`
}

func main() {
	cli.Main("pipit", "A self-hosted link shortener. Every flag has a variable: --base-url is PIPIT_BASE_URL.", &grammar{})
}
