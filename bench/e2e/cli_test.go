package e2e

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"pipit/bench/stack"
	st "pipit/bench/stack/stacktest"
)

// console runs commands in a folder of its own, with a workspace's key.
type console struct {
	tenant
	t   *testing.T
	s   *stack.Stack
	dir string
}

func newConsole(t *testing.T, s *stack.Stack) console {
	return console{newTenant(t, s), t, s, t.TempDir()}
}

// command splits line at spaces, and adds the further arguments whole.
func (c console) command(line string, args ...string) *exec.Cmd {
	cmd := c.s.Command(c.t.Context(), append(strings.Fields(line), args...)...)
	// Variables of the server's, or of some other call, must not leak into this one.
	cmd.Dir, cmd.Env = c.dir, append(cmd.Env, "PIPIT_API_KEY="+c.Key, "TZ=UTC", "PIPIT_CODE=stray", "PIPIT_TITLE=stray", "PIPIT_DOMAIN=stray", "PIPIT_BLOCKED_HOSTS=stray")
	return cmd
}

func (c console) run(line string, args ...string) string {
	c.t.Helper()
	return outputOf(c.t, c.command(line, args...))
}

func (c console) object(line string, args ...string) (object st.Object) {
	c.t.Helper()
	st.Must(c.t, json.Unmarshal([]byte(c.run(line, append(args, "--json")...)), &object))
	return object
}

func (c console) write(name, content string) {
	st.Must(c.t, os.WriteFile(filepath.Join(c.dir, name), []byte(content), 0o600))
}

func (c console) read(name string) string {
	content, err := os.ReadFile(filepath.Join(c.dir, name))
	st.Must(c.t, err)
	return string(content)
}

func outputOf(t *testing.T, cmd *exec.Cmd) string {
	t.Helper()
	var complaint strings.Builder
	cmd.Stderr = &complaint
	output, err := cmd.Output()
	if err != nil {
		t.Fatalf("%q: %v: %s", cmd.Args[1:], err, &complaint)
	}
	return string(output)
}

func wantFailure(t *testing.T, cmd *exec.Cmd, words ...string) {
	t.Helper()
	var complaint strings.Builder
	cmd.Stderr = &complaint
	if output, err := cmd.Output(); err == nil || len(output) > 0 {
		t.Errorf("%q: got %v and %q, want a failure with no output", cmd.Args[1:], err, output)
	}
	wantWords(t, complaint.String(), words...)
}

func commandsChangeLinks(t *testing.T, s *stack.Stack) {
	c := newConsole(t, s)
	short := strings.TrimSpace(c.run("shorten example.com/cli"))
	wantFields(t, c.object("links get", short), `"url": "https://example.com/cli", "title": ""`)
	wantFields(t, c.object("shorten example.com/cli"), `"reused": true`)
	wantFields(t, c.object("shorten example.com/cli --no-reuse"), `"reused": null`)

	c.write("rules.json", `[{"name": "german", "country": ["DE"], "url": "https://example.com/de"}]`)
	full := c.command("shorten example.com/ --code cli/café --tag a,b --tag c --campaign cli --external-id 7 --starts-at 2020-01-31 --expires-at 30d --max-clicks 5" +
		" --fallback-url example.com/f --confirm-page --redirect-status 307 --forward-query --forward-path --rate-limit 500/10m --rules rules.json --utm-source s --password-file -")
	full.Stdin = strings.NewReader("open sesame\n")
	short = strings.TrimSpace(outputOf(t, full))
	wantStatus(t, st.Do(t, stack.Client{URL: s.Edges[0].URL}, "POST", "/cli/caf%C3%A9", "password=open+sesame", "Content-Type", "application/x-www-form-urlencoded"), 303)
	wantFields(t, c.object("links edit --title T --no-forward-path --unset password,expires-at", short), `"code": "cli/café", "url": "https://example.com/?utm_source=s",
		"title": "T", "tags": ["a", "b", "c"], "campaign": "cli", "external_id": "7", "starts_at": "2020-01-31T00:00:00Z", "expires_at": null, "max_clicks": 5, "protected": false,
		"fallback_url": "https://example.com/f", "confirm_page": true, "redirect_status": 307, "forward_query": true, "forward_path": false, "rate_limit": {"requests": 500, "seconds": 600}`)
	wantWords(t, c.run("links explain cli/café --country DE"), "307", "https://example.com/de", "german")
	wantWords(t, c.run("links disable cli/café"), "is disabled")
	wantWords(t, c.run("links --status disabled -q café"), short)
	wantWords(t, c.run("links enable cli/café"), "is active")
	wantWords(t, c.run("links history cli/café"), "\n4 ", "\n1 ")
	wantWords(t, c.run("links restore cli/café 1"), "1 of 5 spent", "Expires", "Forwards path")
	c.run("links qr cli/café -o code.png")
	wantWords(t, c.read("code.png"), "\x89PNG")
	wantWords(t, c.run("invalidate", short), "invalidated")

	page := c.object("links --limit 2")
	if rest := c.object("links --all --cursor", fmt.Sprint(page["next_cursor"])); len(page["items"].([]any)) != 2 || len(rest["items"].([]any)) != 1 {
		t.Errorf("got the pages %v and %v", page, rest)
	}
	wantFields(t, c.object("links delete cli/café"), `"deleted": "cli/café"`)
	wantFields(t, c.object("links --tag a"), `"items": [], "next_cursor": null`)
}

func commandsReportClicks(t *testing.T, s *stack.Stack) {
	c := newConsole(t, s)
	link := st.Create(t, c.Client, st.Object{"url": "https://example.com/", "title": "Counted", "tags": []string{"t"}, "external_id": "=7"})
	st.Visit(t, s.Edges[0], "/"+link.Code, "User-Agent", "curl/8.0")
	awaitClicks(t, c.Client, "/v1/links/"+link.Code, 0, 1)
	wantWords(t, c.run("stats", link.Code), "only bots")
	for _, source := range []string{"mail", "mail", "poster"} {
		st.Visit(t, s.Edges[0], "/"+link.Code+"?utm_source="+source)
	}
	awaitClicks(t, c.Client, "/v1/links/"+link.Code, 3, 1)
	summary := strings.Join(strings.Fields(c.run("stats --tag t --last 30d --interval hour --tz Asia/Kolkata")), " ")
	wantWords(t, summary, "PEOPLE BOTS VISITORS 404s 410s RANGE 3 1 1 0 0", "Asia/Kolkata", "HOURS FROM", "█", "CHANNEL mail 2 67%", link.ShortURL+" 3 1 Counted", "Note: The country")
	wantFields(t, c.object("stats --channel poster --os ios", link.ShortURL), `"clicks": 1, "bots": 0`)
	c.run("stats --channel mail --clicks csv -o clicks.csv")
	if text := c.read("clicks.csv"); strings.Count(text, link.Code+",'=7,false") != 2 {
		t.Errorf("got the file\n%s", text)
	}
	if text := c.run("stats --clicks ndjson"); strings.Count(text, "}\n") != 4 {
		t.Errorf("got\n%s", text)
	}
}

func commandsRunCampaignJobs(t *testing.T, s *stack.Stack) {
	c, name := newConsole(t, s), "../spring 50%"
	c.run("campaigns create --ends-at 2090-01-01", name)
	code := fmt.Sprint(c.object("shorten example.com/?id=7 --lifetime campaign --campaign", name)["code"])
	for _, step := range [][3]string{
		{"retarget --keep-query", "example.com/new", `"url": "https://example.com/new?id=7", "expires_at": "2090-01-08T00:00:00Z"`},
		{"extend", "2091-01-01", `"expires_at": "2091-01-08T00:00:00Z"`}, {"disable", "", `"status": "disabled"`}, {"enable", "", `"status": "active"`},
	} {
		wantFields(t, c.object("campaigns "+step[0], append([]string{name}, strings.Fields(step[1])...)...), `"state": "done", "changed": 1`)
		wantFields(t, st.Call[st.Object](t, c.Client, "GET", "/v1/links/"+code, nil), step[2])
	}
	wantWords(t, c.run("campaigns")+c.run("campaigns jobs", name), name, "2091-01-01", "retarget", "enable")
	wantFailure(t, c.command("campaigns cancel", name), "no running job")
	wantWords(t, c.run("campaigns delete", name), "1 of 1 done")
	wantFailure(t, c.command("campaigns get", name), "no such campaign")
	wantListed(t, c.Client, "")
}

func commandsManageAWorkspace(t *testing.T, s *stack.Stack) {
	c := newConsole(t, s)
	operator := c
	operator.Key = s.AdminKey
	c.Key = strings.TrimSpace(operator.run("keys create boss --role admin --expires-at 90d --workspace-id", fmt.Sprint(operator.object("workspaces create sales")["id"])))
	wantWords(t, c.run("workspaces")+c.run("keys"), "sales", "boss", c.Key[:12])
	wantWords(t, c.run("keys revoke", fmt.Sprint(c.object("keys create temp")["id"])), "revoked")

	c.write("android.json", `[{"relation":[]}]`)
	c.run("domains add cli.example --case-insensitive --not-found-url example.com/404")
	wantWords(t, c.run("domains set cli.example --unset not-found-url --cutover-url https://old.example --root-url example.com --assetlinks android.json"), "https://old.example", "relation")
	st.Settle(t, s)
	wantRedirect(t, st.Visit(t, s.Edges[0], "/printed", "Host", "cli.example"), "https://old.example/printed")
	st.Eventually(t, "the edge has reported the code", func() bool {
		return strings.Contains(st.Do(t, c.Client, "GET", "/v1/domains/cli.example/cutover", nil).Body, "printed")
	})
	wantWords(t, c.run("domains sent cli.example")+c.run("domains"), "printed", "cli.example")

	short := strings.TrimSpace(c.run("shorten example.com --domain cli.example"))
	wantWords(t, c.run("reviews block --reason phishing", short)+c.run("reviews")+c.run("reviews release", short), "is blocked", "phishing", "is active")
	c.run("links delete", short)
	c.run("domains delete cli.example")

	c.run("policy set --allowed-schemes https --blocked-hosts a.example,b.example")
	wantFields(t, c.object("policy set --allowed-schemes", ""), `"allowed_schemes": [], "blocked_hosts": ["a.example", "b.example"]`)
	wantWords(t, c.run("policy")+c.run("audit"), "a.example, b.example", "domain.deleted", "key.revoked")
	wantWords(t, operator.run("edges"), "edge0", "ready")
	wantFields(t, operator.object("bans"), `"items": []`)
	wantFailure(t, operator.command("bans lift 2001:db8::/64"), "not banned")
}
