package e2e

import (
	"testing"

	"pipit/bench/stack"
	st "pipit/bench/stack/stacktest"
)

func TestMistakesInFlagsTextsAndLists(t *testing.T) {
	t.Parallel()
	s := st.Start(t, stack.Options{Edges: -1})
	for name, run := range map[string]func(*testing.T, console){
		"an empty guard makes no open link": emptyGuardsMakeNoOpenLink,
	} {
		t.Run(name, func(t *testing.T) { run(t, newConsole(t, s)) })
	}
}

func emptyGuardsMakeNoOpenLink(t *testing.T, c console) {
	c.write("pages.csv", "url\nhttps://example.com/a\n")
	wantFailure(t, c.command("shorten https://example.com/secret --password-file", ""), "--password-file")
	wantFailure(t, c.command("bulk pages.csv --domain localhost --max-clicks 0"), "1 or more")
	wantListed(t, c.Client, "")
}
