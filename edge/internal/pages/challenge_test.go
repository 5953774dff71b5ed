package pages

import (
	"crypto/sha256"
	"encoding/base64"
	"regexp"
	"strings"
	"testing"
)

func TestThePolicyAllowsTheSolverAndNoOtherScript(t *testing.T) {
	s := load(t, "")
	for _, language := range builtInLanguages {
		body, _ := s.Render(Challenge, []byte(language), Data{RetryAfter: 42, Challenge: `a"b`, Difficulty: 18})
		checkBody(t, body, []string{`value="a&#34;b"`, `data-difficulty="18"`, " 42 "}, []string{"subtle", "//"})
		sum := sha256.Sum256(regexp.MustCompile(`<script>(.*)</script>`).FindSubmatch(body)[1])
		if want := "script-src 'sha256-" + base64.StdEncoding.EncodeToString(sum[:]) + "'"; !strings.HasSuffix(s.Policy(Challenge), want) {
			t.Errorf("%q lacks %q", s.Policy(Challenge), want)
		}
	}
	if policy := s.Policy(Preview); strings.Contains(policy, "script-src") || !strings.Contains(policy, "default-src 'none'") {
		t.Errorf("the preview's policy is %q", policy)
	}
}

func TestATokenIsNeverKeptAndAFailedCheckDoesNotLoop(t *testing.T) {
	s := load(t, "")
	for _, token := range []string{"token-1", "token-2"} {
		body, _ := s.Render(Challenge, nil, Data{RetryAfter: 3, Challenge: token})
		checkBody(t, body, []string{token}, nil)
	}
	body, _ := s.Render(Challenge, nil, Data{Challenge: "token", Wrong: true})
	checkBody(t, body, []string{"did not go through"}, []string{"<script", "refresh"})
}

func TestAReplacedChallengeCanUseTheSolver(t *testing.T) {
	s := load(t, directory(t, map[string]string{"challenge.html": "ours {{.Solver}}"}))
	body, _ := s.Render(Challenge, nil, Data{Challenge: "token"})
	checkBody(t, body, []string{"ours <form", solver}, nil)
	if s.Policy(Challenge) != replacedPolicy || s.Policy(Gone) != builtInPolicy {
		t.Errorf("policies %q and %q", s.Policy(Challenge), s.Policy(Gone))
	}
}
