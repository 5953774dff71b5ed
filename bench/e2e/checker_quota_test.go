package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"pipit/bench/stack"
	st "pipit/bench/stack/stacktest"
	"pipit/control/googletest"
)

func TestARescanOutlastsTheQuota(t *testing.T) {
	t.Parallel()
	const key, links, distinct = "a-key-for-the-stand-in", 1200, 100
	destination := func(i int) string { return fmt.Sprint("https://example.com/", i%distinct) }
	google := googletest.New(key)
	defer google.Close()
	list := filepath.Join(t.TempDir(), "hosts")
	st.Must(t, os.WriteFile(list, []byte("# nothing yet\n"), 0o600))
	s := st.Start(t, stack.Options{ControlArgs: []string{"--blocklist", list}})
	control := s.Controls[0]
	bulk(t, s.API, links, func(i int) string { return fmt.Sprintf(`{"code":"c%d","url":%q}`, i, destination(i)) })
	listed := st.Create(t, s.API, st.Object{"url": "https://listed.example/"})
	odd := st.Create(t, s.API, st.Object{"url": "https://odd.example/"})
	google.Flag(odd.URL, googletest.Invalid)
	other := newTenant(t, s).Client
	st.Create(t, other, st.Object{"url": destination(0)})
	last := st.Create(t, other, st.Object{"url": "https://last.example/"})
	google.Flag(last.URL, "MALWARE")
	for i := 9; i < distinct; i += 10 {
		google.Flag(destination(i), "MALWARE")
	}
	restart := func(args ...string) {
		control.Stop()
		control.Args = append(control.Args, args...)
		st.Must(t, control.Start(t.Context()))
	}

	// The period is too long for a second rescan to make up for the first.
	_, err := database(t, s).Exec(t.Context(), `UPDATE workspaces SET scanned_at = now() - interval '2 days'`)
	st.Must(t, err)
	google.SetQuota(30)
	restart("--checker-url", google.URL, "--web-risk-key", key)
	st.Eventually(t, "the rescan meets the quota", func() bool {
		return st.Metric(t, &control.Part, "pipit_checker_outages_total") > 0
	})

	// A list does not wait for Google.
	st.Must(t, os.WriteFile(list, []byte("listed.example\n"), 0o600))
	awaitHeld(t, s.API, listed.Code)
	overQuota, err := control.Metrics(t.Context())
	st.Must(t, err)
	if overQuota.Sum("pipit_checker_calls_total", `result="over_quota"`) == 0 {
		t.Error("no call was counted as over the quota")
	}

	control.Stop()
	google.SetQuota(-1)
	restart()
	awaitHeld(t, other, last.Code)
	blocked := st.Do(t, s.API, "GET", "/v1/reviews?limit=1000", nil).Body
	if got := strings.Count(blocked, `"url":"https://example.com/`); got != links/10 {
		t.Errorf("%d links are blocked, want %d", got, links/10)
	}
	for i := range distinct {
		// A match is remembered only by the process, for the lifetime that Google gives it.
		if asked := google.Asked(destination(i)); asked != 1 && (i%10 != 9 || asked != 2) {
			t.Errorf("Google was asked %d times about %s", asked, destination(i))
		}
	}
	if got := st.Metric(t, &control.Part, "pipit_checker_rejected_total"); got != 1 {
		t.Errorf("%v destinations count as rejected, want 1", got)
	}
}
