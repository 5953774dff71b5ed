package e2e

import (
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"

	"pipit/bench/stack"
	st "pipit/bench/stack/stacktest"
)

func commandsPrintTextAsText(t *testing.T, s *stack.Stack) {
	c, title := newConsole(t, s), "one\r\ntwo \u202eeerht"
	link := st.Create(t, c.Client, st.Object{"url": "https://example.com/", "title": title})
	st.Call[st.Object](t, c.Client, "POST", "/v1/domains", `{"name": "text.example", "assetlinks": ["`+"\u009b2J"+`"]}`)
	refusal, _ := c.command("links explain "+link.Code+" --domain", "\x1b[2J").CombinedOutput()
	for _, output := range []string{c.run("links"), c.run("links get", link.Code), c.run("links --json"), c.run("domains get text.example"), c.run("domains --json"), string(refusal)} {
		if strings.ContainsAny(output, "\r\x1b\u009b\u202e") || strings.Contains(output, "\ntwo") {
			t.Errorf("a terminal would act on %q", output)
		}
	}
	if got := c.object("links get", link.Code)["title"]; got != title {
		t.Errorf("the JSON has the title %q, want %q", got, title)
	}
}

func commandsFailWithACause(t *testing.T, s *stack.Stack) {
	c := newConsole(t, s)
	c.write("broken.json", "[")
	for line, cause := range map[string]string{
		"shorten javascript:1":                    "url: ",
		"shorten example.com --max-clicks 0":      "max_clicks: ",
		"shorten example.com --password=":         "--password",
		"shorten example.com --password-file -":   "empty",
		"shorten example.com --rules broken.json": "--rules",
		"shorten example.com --expires-at soon":   "--expires-at",
		"links get missing --json":                "no such link",
		"links edit missing":                      "nothing to change",
		"links qr missing -o missing.svg":         "no such link",
		"stats --tz Mars":                         "tz: ",
		"edges":                                   "operator",
		"links --api-key wrong":                   "unknown or revoked",
		"links --server " + s.Edges[0].URL:        "is it Pipit's API?",
	} {
		wantFailure(t, c.command(line), cause)
	}
	wantListed(t, c.Client, "")
}

func commandsHaveExamples(t *testing.T, s *stack.Stack) {
	c := newConsole(t, s)
	allowed := []string{"$PIPIT_URL", "$PIPIT_API_KEY", "$PIPIT_DATA_DIR", "$PIPIT_WORKSPACE_ID", "$PIPIT_LOG_LEVEL", "$PIPIT_LOG_FORMAT"}
	for _, command := range strings.Fields("shorten links stats campaigns domains keys policy reviews audit workspaces edges bans invalidate") {
		help := c.run(command + " --help")
		wantWords(t, help, "Examples:", "  pipit "+command, "--json")
		for _, variable := range regexp.MustCompile(`\$PIPIT_\w+`).FindAllString(help, -1) {
			if !slices.Contains(allowed, variable) {
				t.Errorf("%s reads %s", command, variable)
			}
		}
	}
}

func shellCompletesCommands(t *testing.T, _ *stack.Stack) {
	for words, want := range map[string]string{"dom": "domains", "links en": "enable", "links --stat": "--status", "links --status = di": "disabled", "shorten --rules ''": ""} {
		shell := exec.CommandContext(t.Context(), "bash", "-c",
			`eval "$("$0" completion bash)"; COMP_WORDS=("$0" `+words+`); COMP_CWORD=$((${#COMP_WORDS[@]} - 1)); _pipit; echo "${COMPREPLY[*]}"`, st.Bin+"/pipit")
		shell.Env = stack.Environment()
		if got := strings.TrimSpace(outputOf(t, shell)); got != want {
			t.Errorf("%q completes to %q, want %q", words, got, want)
		}
	}
}
