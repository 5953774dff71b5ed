package e2e

import (
	"strings"
	"testing"

	"pipit/bench/stack"
	st "pipit/bench/stack/stacktest"
)

func TestACommandsDryRunRemembersEarlierBatches(t *testing.T) {
	t.Parallel()
	d := desk{t, st.Start(t, stack.Options{Edges: -1}), t.TempDir()}
	// Rows with no destination fill the first batch, and cost the server nothing.
	d.write("links.csv", "domain,code,url\nnew.example,a,https://new.example/b\nnew.example,c,https://example.com/1\n"+
		"new.example,/,https://example.com/home\n"+strings.Repeat("new.example,x,\n", 10_000)+
		"new.example,b,https://new.example/a\nnew.example,c,https://example.com/2\nnew.example,c,https://example.com/1\n")
	const counts = " 2 links; 1 there already, 10002 refused"
	d.run(1, "Would import"+counts, "import", "links.csv", "--dry-run", "--refused", "dry.csv")
	d.run(1, "Imported"+counts, "import", "links.csv", "--refused", "real.csv")
	if dry := d.read("dry.csv"); dry != d.read("real.csv") || !strings.Contains(dry, "make a loop") {
		t.Errorf("the dry run's refusals end in %q", dry[max(0, len(dry)-400):])
	}
}
