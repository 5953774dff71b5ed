package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"pipit/bench/stack"
	st "pipit/bench/stack/stacktest"
)

// Each script in clients/ drives a workspace of its own with a client from npm.
func TestRealClients(t *testing.T) {
	packages, err := filepath.Abs("../../.tools/clients/node_modules")
	st.Must(t, err)
	if _, err := os.Stat(packages); err != nil {
		t.Skip("the clients from npm are missing; `make test` installs them")
	}
	s := st.Start(t, stack.Options{})
	for _, client := range []string{"shlink", "yourls", "generated"} {
		t.Run(client, func(t *testing.T) {
			t.Parallel()
			w, dir, domain := newTenant(t, s), t.TempDir(), client+".example"
			st.Call[st.Object](t, w.Client, "POST", "/v1/domains", st.Object{"name": domain})
			st.Must(t, os.CopyFS(dir, os.DirFS("clients")))
			st.Must(t, os.Symlink(packages, filepath.Join(dir, "node_modules")))
			script := exec.CommandContext(t.Context(), "node", client+".mjs")
			script.Dir = dir
			script.Env = append(stack.Environment(), "API_URL="+w.URL, "API_KEY="+w.Key, "EDGE_URL="+s.Edges[0].URL, "OWN_DOMAIN="+domain, "BROWSER="+stack.Browser)
			if output, err := script.CombinedOutput(); err != nil {
				t.Fatalf("%v\n%s", err, output)
			}
		})
	}
}
