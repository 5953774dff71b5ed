package doctor

import (
	"context"
	"net/http"
	"strconv"
	"strings"
)

// symptoms are the metrics that show a mistake in an instance's settings.
var symptoms = []struct {
	metric         string
	bad            func(float64) bool
	detail, advice string
}{
	{"pipit_redis_up", isZero, "does not reach Redis", "Start Redis, or mend its --redis-url."},
	{"pipit_edge_redis_up", isZero, "does not reach Redis", "Start Redis, or mend its --redis-url."},
	{"pipit_edge_feed_connected", isZero, "gets no changes from control",
		"Mend its --control-url, --control-ca or --edge-token; its log says which."},
	{"pipit_edge_untrusted_forwards_total", isPositive, "gets requests through a proxy that it does not trust",
		"Add the proxy to --trusted-proxies, or its visitors are banned together."},
	{"pipit_edge_unlisted_proxy", isPositive, "takes most visitors for one address, which its log names",
		unlistedProxyAdvice},
	{"pipit_edge_spool_damaged_total", isPositive, "has set damaged spool files aside",
		"Check the disk of its --data-dir."},
	{"pipit_tls_reload_failing", isPositive, "cannot use a certificate on disk",
		"Replace the pair that its log names."},
	{"process_max_fds", func(n float64) bool { return n < 8192 }, "may open fewer than 8,192 files",
		"Raise the limit: LimitNOFILE in systemd, or ulimit -n."},
}

func isZero(n float64) bool     { return n == 0 }
func isPositive(n float64) bool { return n > 0 }

// instance checks an edge or a control instance by its own health and metrics.
func instance(ctx context.Context, r *report, address string) {
	address = strings.TrimSuffix(address, "/")
	metrics, err := get(ctx, address+"/metrics", "")
	var ready answer
	if err == nil {
		ready, err = get(ctx, address+"/readyz", "")
	}
	switch {
	case err != nil:
		r.add(Fail, "Start it, or mend --ops-url.", "%v", err)
		return
	case !strings.Contains(metrics.body, "\npipit_"):
		r.add(Fail, "Give an edge's --ops-listen or control's --internal-listen.", "has none of Pipit's metrics")
		return
	case ready.status != http.StatusOK:
		r.add(Fail, "See its log.", "is not ready: %s", strings.TrimSpace(ready.body))
	case strings.HasPrefix(ready.body, "ready, but"):
		r.add(Warn, "See its log.", "is %s", strings.TrimSpace(ready.body))
	}
	for line := range strings.Lines(metrics.body) {
		name := line[:max(0, strings.IndexAny(line, "{ "))]
		value, err := strconv.ParseFloat(strings.TrimSpace(line[strings.LastIndexByte(line, ' ')+1:]), 64)
		for _, s := range symptoms {
			if err == nil && name == s.metric && s.bad(value) {
				r.add(Warn, s.advice, "%s", s.detail)
			}
		}
	}
	r.otherwise("is ready")
}
