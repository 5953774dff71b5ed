package guard

import (
	"io"
	"net/http"
	"net/http/httptest"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"pipit/edge/internal/pages"
	"pipit/shared/localserver"
)

func TestChromiumPassesTheChallengeOnPlainHTTP(t *testing.T) {
	set, err := pages.Load("")
	if err != nil {
		t.Fatal(err)
	}
	g := alone()
	scan(g, scanner, "", 1000)
	outcome := make(chan string, 16)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var pass []byte
		if cookie, err := r.Cookie(PassCookie); err == nil {
			pass = []byte(cookie.Value)
		}
		switch wait, admitted := miss(g, scanner, pass); {
		case r.URL.Path != "/code":
			http.NotFound(w, r)
		case admitted:
			outcome <- "admitted to " + r.RequestURI
			_, _ = io.WriteString(w, "through")
		case r.Method == http.MethodPost:
			pass, lifetime, ok := g.Redeem(scanner, r.PostFormValue("challenge"), r.PostFormValue("answer"))
			if !ok {
				outcome <- "refused " + r.PostForm.Encode()
				return
			}
			http.SetCookie(w, &http.Cookie{Name: PassCookie, Value: pass, MaxAge: int(lifetime.Seconds()), HttpOnly: true})
			http.Redirect(w, r, r.RequestURI, http.StatusSeeOther)
		default:
			c := g.Challenge(scanner)
			body, _ := set.Render(pages.Challenge, nil, pages.Data{RetryAfter: wait, Challenge: c.Token, Difficulty: c.Difficulty})
			w.Header().Set("Content-Security-Policy", set.Policy(pages.Challenge))
			w.WriteHeader(pages.Challenge.Status())
			_, _ = w.Write(body)
		}
	}))
	t.Cleanup(server.Close)

	// Browsers count a loopback address as secure, so the page needs a name. No other name resolves.
	browser := openChromium(t, strings.Replace(server.URL, "127.0.0.1", "short.test", 1)+"/code?a=1")
	select {
	case got := <-outcome:
		if got != "admitted to /code?a=1" {
			t.Error(got)
		}
	case <-browser.Exited():
		t.Error(browser.Failure())
	case <-time.After(90 * time.Second):
		t.Error("the browser sent no answer")
	}
}

func openChromium(t *testing.T, url string) *localserver.Process {
	program, err := exec.LookPath("chromium")
	if err != nil {
		t.Skip("chromium is not on PATH; `make test` installs it")
	}
	dir := t.TempDir()
	browser, err := localserver.Start(exec.Command(program, "--headless", "--disable-gpu", "--disable-quic", "--no-first-run",
		"--disable-background-networking", "--disable-component-update", "--disable-sync", "--no-sandbox", "--no-proxy-server",
		"--host-resolver-rules=MAP short.test 127.0.0.1, MAP * ~NOTFOUND", "--user-data-dir="+dir, url,
	), filepath.Join(dir, "log"), syscall.SIGKILL)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		_ = syscall.Kill(-browser.PID(), syscall.SIGKILL) // its helpers too, which would go on writing to dir
		browser.Stop()
	})
	return browser
}
