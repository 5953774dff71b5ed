package browser

import (
	"testing"

	"github.com/oauth2-proxy/mockoidc"

	"pipit/bench/stack"
	st "pipit/bench/stack/stacktest"
)

func TestSingleSignOnInTheBrowser(t *testing.T) {
	t.Parallel()
	provider, err := mockoidc.Run()
	st.Must(t, err)
	t.Cleanup(func() { _ = provider.Shutdown() })
	s := st.Start(t, stack.Options{Edges: -1, ControlArgs: []string{
		"--oidc-issuer", provider.Issuer(), "--oidc-client-id=" + provider.ClientID, "--oidc-client-secret=" + provider.ClientSecret,
	}})
	b := openTab(t, s.API.URL)
	for _, page := range []string{invite(t, s.API, st.Object{"role": "viewer"}), "/sign-in"} {
		provider.QueueUser(&mockoidc.MockUser{Subject: "1", Email: "sso@example.com", EmailVerified: true})
		b.open(page)
		b.follow("a[href^='/sso']")
		b.awaitText(".account", "sso@example.comViewer")
		b.follow("[aria-label='Sign out']")
	}
}
