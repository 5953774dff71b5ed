// Command pipit is Pipit's control plane and its command-line client.
package main

import "pipit/shared/cli"

type grammar struct {
	cli.Common

	Up    upCommand    `cmd:"" group:"Run" help:"Run all of Pipit on this machine, with a private Postgres and Redis."`
	Serve serveCommand `cmd:"" group:"Run" help:"Run the control plane: the API, the dashboard and the edges' feed."`

	Shorten shortenCommand `cmd:"" group:"Links" help:"Make a short link."`

	Bulk   bulkCommand   `cmd:"" group:"Files" help:"Give each row of a spreadsheet its own link."`
	Import importCommand `cmd:"" group:"Files" help:"Bring in links from another shortener, or from an export."`
	Export exportCommand `cmd:"" group:"Files" help:"Save links as NDJSON or CSV."`
	Verify verifyCommand `cmd:"" group:"Files" help:"Check that an edge serves the links of a file."`
}

func main() {
	cli.Main("pipit", "A self-hosted link shortener. Every flag has a variable: --base-url is PIPIT_BASE_URL.", &grammar{})
}
