package suite

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"time"

	"pipit/bench/measure"
	"pipit/bench/stack"
)

// question is a GET whose answer is no larger at ten million links than at one. The answer must have the text.
type question struct{ what, path, text string }

const (
	some = `"items":[{`
	none = `"items":[]`
)

func (s *sender) questions() []question {
	search := func(q string) string { return "/v1/links?q=" + url.QueryEscape(q) }
	return []question{
		{"search: two common words that share no link", search("boots sandals"), none},
		{"search: two common words that share many", search("boots spring"), some},
		{"search: a generated code", search(s.firstCode), some},
		{"search: a custom code", search("poster-north"), some},
		{"search: a rare title", search("zebra"), some},
		{"search: a rare host", search("museum.example"), some},
		{"search: a whole destination", search(personalURL(7, "pilot")), some},
		{"search: an ID", search(recipient(7)), some},
		{"search: no match", search("xylophone"), none},

		{"list: the newest", "/v1/links", some},
		{"list: a tag and a campaign that share no link", "/v1/links?campaign=spring&tag=autumn-list", none},
		{"list: a 100-link campaign", "/v1/links?campaign=pilot", some},
		{"list: a large campaign", "/v1/links?campaign=spring", some},
		{"list: a tag on one link", "/v1/links?tag=poster", some},
		{"list: a domain with one link", "/v1/links?domain=rare.example", some},
		{"list: an ID", "/v1/links?external_id=" + recipient(7), some},
		{"list: a creator with none", "/v1/links?created_by=key:9", none},
		{"list: one old disabled link", "/v1/links?status=disabled", some},
		{"list: expired, none", "/v1/links?status=expired", none},
		{"export of a 100-link tag", "/v1/export?tag=pilot-list", recipient(7)},
		{"export of a 100-link campaign", "/v1/export?campaign=pilot", recipient(7)},
		{"campaigns", "/v1/campaigns", some},
		{"a large campaign", "/v1/campaigns/spring", `"spring"`},
		{"the audit log", "/v1/audit", some},

		{"stats of the workspace", "/v1/stats", `"clicks"`},
		{"stats of the workspace with one filter", "/v1/stats?country=DE", `"DE"`},
		{"stats of a large campaign", "/v1/stats?campaign=spring", `"clicks"`},
		{"stats of a large tag", "/v1/stats?tag=sms", `"clicks"`},
		{"filtered stats of a 100-link campaign", "/v1/stats?campaign=pilot&device=mobile", `"mobile"`},
		{"stats of one link", "/v1/links/" + s.firstCode + "/stats", `"clicks":1,`},
		{"top links", "/v1/stats/top", some},
		{"top links of a large campaign", "/v1/stats/top?campaign=spring", some},
		{"top links of a 100-link tag", "/v1/stats/top?tag=pilot-list", some},
		{"a page of clicks", "/v1/clicks?format=json", some},
		{"clicks of a 100-link campaign", "/v1/clicks?format=csv&campaign=pilot", recipient(7)},
		{"clicks of one ID", "/v1/clicks?format=json&external_id=" + recipient(7), some},

		{"page: links", "/links", "</html>"},
		{"page: analytics", "/analytics", "</html>"},
		{"page: campaigns", "/campaigns", "</html>"},
		{"page: a large campaign", "/campaigns/view?name=spring", "</html>"},
	}
}

// asker asks the API as the operator, and the dashboard as a member.
type asker struct {
	*installation
	cookie string
}

func (s *installation) asker(ctx context.Context) (asker, error) {
	cookie, err := s.signIn(ctx)
	return asker{s, cookie}, err
}

// cost returns the CPU of control and Postgres for each question: the median of five, after one that warms the caches.
func (a asker) cost(ctx context.Context, questions []question) (costs []time.Duration, err error) {
	for _, q := range questions {
		var spent []time.Duration
		for range 6 {
			before := a.controlCPU()
			if err := a.ask(ctx, q); err != nil {
				return nil, err
			}
			spent = append(spent, a.controlCPU()-before)
		}
		costs = append(costs, measure.Median(spent[1:]))
	}
	return costs, nil
}

func (a asker) ask(ctx context.Context, q question) error {
	client, headers := a.API, []string(nil)
	if strings.HasPrefix(q.what, "page:") {
		client, headers = stack.Client{URL: a.API.URL}, []string{"Cookie", a.cookie}
	}
	answer, err := client.Do(ctx, http.MethodGet, q.path, nil, headers...)
	if err != nil || answer.Status != http.StatusOK || !strings.Contains(answer.Body, q.text) {
		return cmp.Or(err, fmt.Errorf("GET %s, which should have %s: %s", q.path, q.text, answer))
	}
	return nil
}

func (b *Suite) judgeGrowth(questions []question, before, after []time.Duration) {
	const (
		limit = 200 * time.Millisecond
		noise = 5 * time.Millisecond // of control's background work
	)
	for i, q := range questions {
		met := after[i] < limit && after[i] <= 2*max(before[i], noise)
		b.Target(q.what, measure.Millis(before[i])+", then "+measure.Millis(after[i]), "under 200 ms, not doubled", met)
	}
}
