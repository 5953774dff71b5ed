package safety

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"strings"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"pipit/control/internal/destination"
	"pipit/control/internal/plumbing/memo"
	"pipit/control/internal/plumbing/problem"
	"pipit/control/internal/postgres"
	"pipit/control/internal/safety/blocklist"
	"pipit/control/internal/safety/google"
	"pipit/shared/breaker"
	"pipit/shared/ops"
	"pipit/shared/pace"
)

// Config holds the flags of the installation's policy and checkers.
type Config struct {
	AllowedSchemes   []string      `default:"http,https" help:"Schemes that a destination may have."`
	AllowedHosts     []string      `help:"If set, destinations must be on these hosts or their subdomains."`
	BlockedHosts     []string      `help:"Hosts, with their subdomains, that no link may lead to."`
	Blocklist        []string      `help:"Files or URLs that list harmful hosts or URLs."`
	BlocklistRefresh time.Duration `default:"30m" help:"How often a list's URL is read again. A file is read when it changes."`
	SafeBrowsingKey  string        `help:"Check destinations with Google Safe Browsing."`
	WebRiskKey       string        `help:"Check destinations with Google Web Risk."`
	CheckerURL       string        `help:"Another address for Google's API, such as a proxy."`
	CheckerRate      int           `default:"3000" help:"Calls a minute that a rescan makes to Google."`
	CheckerOutage    string        `default:"allow" enum:"allow,refuse" help:"While a checker or a list is unavailable: allow new destinations, which the next rescan checks, or refuse them with 503."`
}

// Service is safe for concurrent use.
type Service struct {
	db           *postgres.DB
	config       Config
	installation *compiledPolicy
	policies     *memo.Cache[int32, *compiledPolicy]
	lists        *blocklist.Lists
	google       *google.Client
	breaker      *breaker.Breaker
	ticks        <-chan time.Time // pace the rescan's calls
	unchecked    prometheus.Counter
	rejected     prometheus.Counter
}

// New checks the configuration. Its errors name the flag.
func New(db *postgres.DB, config Config, registry prometheus.Registerer) (s *Service, err error) {
	s = &Service{db: db, config: config, breaker: breaker.New("URL checker")}
	s.policies = memo.New(s.loadPolicy)
	if len(config.AllowedSchemes) == 0 {
		return nil, errors.New("--allowed-schemes: needs one scheme at least")
	}
	var field string
	policy := Policy{config.AllowedSchemes, config.AllowedHosts, config.BlockedHosts}
	s.installation, field, err = policy.compile("this installation")
	if err != nil {
		return nil, fmt.Errorf("--%s: %w", strings.ReplaceAll(field, "_", "-"), err)
	}
	if config.BlocklistRefresh < time.Second {
		return nil, errors.New("--blocklist-refresh: must be 1s or more")
	}
	s.lists, err = blocklist.New(config.Blocklist, config.BlocklistRefresh)
	if err != nil {
		return nil, fmt.Errorf("--blocklist: %w", err)
	}
	for _, source := range config.Blocklist {
		// A list that goes away later is an outage. One that is missing now is most likely a typing error.
		if _, err := os.Stat(strings.TrimSpace(source)); err != nil && !strings.Contains(source, "://") {
			return nil, fmt.Errorf("--blocklist: %w", err)
		}
	}
	switch {
	case config.SafeBrowsingKey != "" && config.WebRiskKey != "":
		return nil, errors.New("--safe-browsing-key and --web-risk-key: set one of the two")
	case config.SafeBrowsingKey != "":
		s.google = google.SafeBrowsing(config.CheckerURL, config.SafeBrowsingKey)
	case config.WebRiskKey != "":
		s.google = google.WebRisk(config.CheckerURL, config.WebRiskKey)
	}
	calls := promauto.With(registry).NewCounterVec(prometheus.CounterOpts{
		Name: "pipit_checker_calls_total", Help: "Calls to Google's checker."}, []string{"result"})
	calls.WithLabelValues("over_quota") // an alert must see it rise from 0
	if s.google != nil {
		if config.CheckerRate < 1 || config.CheckerRate > 1_000_000 {
			return nil, errors.New("--checker-rate: must be from 1 to 1000000")
		}
		s.ticks = time.Tick(time.Minute / time.Duration(config.CheckerRate))
		s.google.Observe = func(result string) { calls.WithLabelValues(result).Inc() }
	}
	metrics := ops.Metrics{Registerer: registry}
	s.rejected = metrics.Counter("pipit_checker_rejected_total", "Stored destinations that Google would not check.")
	s.unchecked = metrics.Counter("pipit_checker_outages_total", "Checks that met an unavailable checker or list.")
	metrics.Amount("pipit_blocklist_entries", "Entries in the loaded blocklists.",
		func() int64 { return int64(s.lists.Len()) })
	return s, nil
}

// Load reads the lists for the first time. One that fails is retried by Run.
func (s *Service) Load(ctx context.Context) {
	if err := s.lists.Load(ctx); err != nil {
		slog.Warn("a blocklist is unavailable", "error", err, "checker_outage", s.config.CheckerOutage)
	}
}

// Run keeps the lists fresh until ctx ends.
func (s *Service) Run(ctx context.Context) {
	pace.Every(ctx, time.Second, "reading the blocklists", s.lists.Load)
}

// Use is a destination in a field of a request.
type Use struct {
	Field string
	URL   destination.URL
}

// Check refuses the first of the uses that the workspace may not make.
func (s *Service) Check(ctx context.Context, workspace int32, uses ...Use) error {
	refusals, err := s.CheckEach(ctx, workspace, uses)
	return cmp.Or(err, cmp.Or(refusals...))
}

// CheckEach gives each use's refusal, or nil.
func (s *Service) CheckEach(ctx context.Context, workspace int32, uses []Use) ([]error, error) {
	own, err := s.policies.Get(ctx, workspace)
	if err != nil {
		return nil, err
	}
	reasons := make([]string, len(uses))
	for i, use := range uses {
		reasons[i] = cmp.Or(s.installation.refusal(use.URL), own.refusal(use.URL), s.listed(use.URL))
	}
	err = s.askGoogle(ctx, uses, reasons)
	if err == nil && !s.lists.Complete() {
		err = errors.New("a blocklist has not loaded yet")
	}
	if err != nil && len(uses) > 0 {
		s.unchecked.Inc()
		if s.config.CheckerOutage == "refuse" {
			return nil, problem.Unavailable(err,
				"destinations cannot be checked for harm at the moment; try again later")
		}
	}
	refusals := make([]error, len(uses))
	for i, reason := range reasons {
		if reason != "" {
			refusals[i] = problem.Invalid(uses[i].Field, "%s", reason)
		}
	}
	return refusals, nil
}

// BlockReasons says, for each use that a stored link makes, why the policies or the lists block it, or "".
func (s *Service) BlockReasons(ctx context.Context, workspace int32, uses []Use) ([]string, error) {
	own, err := s.loadPolicy(ctx, workspace)
	if err != nil {
		return nil, err
	}
	reasons := make([]string, len(uses))
	for i, use := range uses {
		reasons[i] = cmp.Or(s.installation.block(use.URL), own.block(use.URL), s.listed(use.URL))
	}
	return reasons, nil
}

// HasAllLists reports whether every list has loaded. Until then a host that none has may still be listed.
func (s *Service) HasAllLists() bool { return s.lists.Complete() }

// Fingerprint changes when the installation's lists do. It is empty if there are none.
func (s *Service) Fingerprint() string {
	if s.lists.Len() == 0 && len(s.config.BlockedHosts) == 0 {
		return ""
	}
	return fmt.Sprintf("%.8x", sha256.Sum256(fmt.Append(nil, s.lists.Fingerprint(), s.config.BlockedHosts)))
}

func (s *Service) listed(u destination.URL) string {
	if reason, ok := s.lists.Match(u.Host, u.Port, u.Path, u.Query); ok {
		return "is listed as harmful: " + reason
	}
	return ""
}

// askGoogle fills in the reasons that are still empty.
func (s *Service) askGoogle(ctx context.Context, uses []Use, reasons []string) error {
	if s.google == nil {
		return nil
	}
	var urls []string
	var asked []int
	for i, use := range uses {
		if reasons[i] == "" && use.URL.Web() {
			urls, asked = append(urls, use.URL.Location), append(asked, i)
		}
	}
	if len(urls) == 0 {
		return nil
	}
	return s.breaker.Do(func() error {
		threats, err := s.google.Check(ctx, urls)
		for i, threat := range threats {
			if threat != "" {
				reasons[asked[i]] = listedByGoogle + threat
			}
		}
		return err
	})
}
