package suite

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"net/http"
	"strings"
	"time"

	"pipit/bench/stack"
)

// dashboard signs in as a person does, and times the two busiest pages. Each is whole as it leaves the server.
func (b *Suite) dashboard(ctx context.Context, s *installation) error {
	invitation, err := stack.Call[struct{ URL string }](ctx, s.API, http.MethodPost, "/v1/invitations", map[string]string{"email": "admin@example.com"})
	if err != nil {
		return err
	}
	_, token, _ := strings.Cut(invitation.URL, "/join/")
	browser := stack.Client{URL: s.API.URL}
	joined, err := browser.Do(ctx, http.MethodPost, "/join/"+token, "email=admin@example.com&password="+rand.Text(), "Content-Type", "application/x-www-form-urlencoded")
	cookie, _, _ := strings.Cut(joined.Header.Get("Set-Cookie"), ";")
	if err != nil || cookie == "" {
		return cmp.Or(err, fmt.Errorf("could not sign in: %s", joined))
	}
	return cmp.Or(
		b.quick(ctx, browser, "the dashboard's link list", "/links", 300*time.Millisecond, "Cookie", cookie),
		b.quick(ctx, browser, "the dashboard's analytics page", "/analytics", 300*time.Millisecond, "Cookie", cookie))
}
