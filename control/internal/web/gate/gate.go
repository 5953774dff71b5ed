package gate

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"hash/maphash"
	"net/http"
	"strconv"
	"sync/atomic"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"pipit/control/internal/access"
	"pipit/control/internal/plumbing/problem"
	"pipit/shared/origin"
	"pipit/shared/ratelimit"
)

// Limits holds the flags that say who may call the API, and how often. A bulk request counts as one.
type Limits struct {
	PerKey         int64          `name:"api-rate-limit" default:"1200000" help:"Requests a minute for each key. 0 turns off this and the other API limits."`
	PerWorkspace   int64          `name:"api-workspace-rate-limit" default:"2400000" help:"Requests a minute for each workspace. 0 is no limit."`
	PerAddress     int64          `name:"api-address-rate-limit" default:"1200000" help:"Link creations a minute for each address. 0 is no limit."`
	FailedSignIns  int64          `name:"api-sign-in-limit" default:"30" help:"Wrong keys or passwords a minute for each address. 0 is no limit."`
	TrustedProxies origin.Proxies `help:"Addresses and ranges whose X-Forwarded-For is believed."`
	CORSOrigins    Origins        `name:"api-cors-origins" group:"Browsers" placeholder:"ORIGIN" help:"Origins whose pages may call the API from a browser, such as https://app.example.com. * is all."`
}

// Validate names the flags that are out of range.
func (l Limits) Validate() error {
	if min(l.PerKey, l.PerWorkspace, l.PerAddress, l.FailedSignIns) < 0 {
		return errors.New("--api-rate-limit, --api-workspace-rate-limit, --api-address-rate-limit and " +
			"--api-sign-in-limit: cannot be negative")
	}
	return l.CORSOrigins.check()
}

// Gate authenticates, authorises and limits every request, before its input is read.
type Gate struct {
	access    *access.Service
	limits    Limits
	leases    *ratelimit.Leases
	durations *prometheus.HistogramVec
	// proven has hashes of an address with a key that has worked from it. Such a
	// pair is still heard while a neighbour at that address is guessing.
	proven [1 << 14]atomic.Uint64
	seed   maphash.Seed
}

// New returns a gate.
func New(keys *access.Service, limiter *ratelimit.Limiter, limits Limits, registry prometheus.Registerer) *Gate {
	if limits.PerKey == 0 {
		limits = Limits{TrustedProxies: limits.TrustedProxies}
	}
	durations := promauto.With(registry).NewHistogramVec(prometheus.HistogramOpts{
		Name: "pipit_api_request_seconds", Help: "Time to answer API requests.",
		Buckets: prometheus.ExponentialBuckets(0.001, 3, 9),
	}, []string{"operation", "status"})
	leases := ratelimit.NewLeases(limiter)
	return &Gate{access: keys, limits: limits, leases: leases, durations: durations, seed: maphash.MakeSeed()}
}

func perMinute(limit int64) ratelimit.Rate { return ratelimit.Rate{Limit: limit, Window: time.Minute} }

// Need is what an operation asks of a key.
type Need struct {
	Role access.Role
	Use  access.Use
}

// The usual needs. The last two are closed to a key that reaches only some links.
var (
	AnyKey      = Need{access.Viewer, access.AnyAction.Narrowed()}
	Reading     = Need{access.Viewer, access.ReadLinks.Narrowed()}
	Counting    = Need{access.Viewer, access.ReadStats.Narrowed()}
	Creating    = Need{access.Editor, access.CreateLinks.Narrowed()}
	Editing     = Need{access.Editor, access.EditLinks.Narrowed()}
	ReadingAll  = Need{access.Viewer, access.ReadLinks.Whole()}
	CountingAll = Need{access.Viewer, access.ReadStats.Whole()}
)

// Check refuses an actor who falls short.
func (n Need) Check(actor access.Actor) error { return cmp.Or(actor.Need(n.Role), actor.May(n.Use)) }

// Pass is what a request shows at the gate, and what it needs there.
type Pass struct {
	Key     string
	Need    Need
	Creates bool // it makes links, and so counts against its address too
}

// Admit writes the RateLimit headers to answer, whatever it decides.
func (g *Gate) Admit(answer http.Header, r *http.Request, pass Pass) (access.Actor, error) {
	ctx, address := r.Context(), g.addressOf(r)
	actor, err := g.authenticate(ctx, answer, pass.Key, address)
	if err != nil {
		return actor, err
	}
	err = g.limit(ctx, answer, actor, address, pass.Creates)
	if err := cmp.Or(err, pass.Need.Check(actor)); err != nil {
		return actor, err
	}
	text := r.URL.Query().Get("workspace_id")
	if text == "" {
		return actor, nil
	}
	id, err := strconv.ParseInt(text, 10, 32)
	if err != nil {
		return actor, problem.Invalid("workspace_id", "must be a workspace's ID")
	}
	return g.access.Enter(ctx, actor, int32(id))
}

func (g *Gate) authenticate(ctx context.Context, answer http.Header, key, address string) (access.Actor, error) {
	failures, rate := "sign-in:"+address, perMinute(g.limits.FailedSignIns)
	pair := maphash.String(g.seed, address+" "+key)
	slot := &g.proven[pair%uint64(len(g.proven))]
	if key != "" && slot.Load() != pair {
		if spent, ok := g.leases.Spent(failures, rate); ok {
			return access.Actor{}, overLimit(answer, "sign-in", rate, spent)
		}
	}
	actor, err := g.access.Authenticate(ctx, key)
	if err == nil {
		slot.Store(pair)
	} else if problem.Is(err, problem.KindUnauthenticated) && key != "" && rate.Limit > 0 {
		if result := g.leases.Take(ctx, failures, rate); !result.Allowed {
			return actor, overLimit(answer, "sign-in", rate, result)
		}
	}
	return actor, err
}

// limit counts the request, and describes the window that is nearest to its limit.
func (g *Gate) limit(ctx context.Context, answer http.Header, actor access.Actor, address string, creates bool) error {
	type window struct {
		policy, holder string
		limit          int64
		ratelimit.Result
	}
	windows := []window{
		{policy: "key", holder: actor.Name, limit: g.limits.PerKey},
		{policy: "workspace", holder: strconv.Itoa(int(actor.Workspace)), limit: g.limits.PerWorkspace},
	}
	if creates {
		windows = append(windows, window{policy: "address", holder: address, limit: g.limits.PerAddress})
	}
	var nearest *window
	for i := range windows {
		w := &windows[i]
		if w.limit == 0 {
			continue
		}
		w.Result = g.leases.Take(ctx, "api:"+w.policy+":"+w.holder, perMinute(w.limit))
		if !w.Allowed {
			return overLimit(answer, w.policy, perMinute(w.limit), w.Result)
		}
		if nearest == nil || w.Remaining < nearest.Remaining {
			nearest = w
		}
	}
	if nearest != nil {
		describe(answer, nearest.policy, perMinute(nearest.limit), nearest.Result)
	}
	return nil
}

// CountCreation is for a request that turns out to make links after it was admitted.
func (g *Gate) CountCreation(r *http.Request) error {
	rate := perMinute(g.limits.PerAddress)
	if rate.Limit == 0 {
		return nil
	}
	if result := g.leases.Take(r.Context(), "api:address:"+g.addressOf(r), rate); !result.Allowed {
		return overLimit(http.Header{}, "address", rate, result)
	}
	return nil
}

func (g *Gate) addressOf(r *http.Request) string {
	return origin.Network(g.limits.TrustedProxies.Of(r)).String()
}

// describe sets the IETF's RateLimit headers.
func describe(answer http.Header, policy string, rate ratelimit.Rate, result ratelimit.Result) {
	answer.Set("RateLimit-Policy", fmt.Sprintf(`%q;q=%d;w=60`, policy, rate.Limit))
	answer.Set("RateLimit", fmt.Sprintf(`%q;r=%d;t=%d`, policy, result.Remaining, result.ResetSeconds()))
}

func overLimit(answer http.Header, policy string, rate ratelimit.Rate, result ratelimit.Result) error {
	describe(answer, policy, rate, result)
	answer.Set("Retry-After", strconv.Itoa(result.ResetSeconds()))
	return NewProblem(http.StatusTooManyRequests,
		fmt.Sprintf("over the %s limit of %d a minute; try again in %d s", policy, rate.Limit, result.ResetSeconds()))
}
