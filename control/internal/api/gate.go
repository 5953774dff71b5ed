package api

import (
	"cmp"
	"errors"
	"fmt"
	"hash/maphash"
	"net/http"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humago"

	"pipit/control/internal/access"
	"pipit/control/internal/problem"
	"pipit/control/internal/services"
	"pipit/shared/origin"
	"pipit/shared/ratelimit"
)

// Limits holds the flags of the API's rate limits. A bulk request counts as one.
type Limits struct {
	PerKey         int64          `name:"api-rate-limit" default:"1200000" help:"Requests a minute for each key. 0 turns off this and the other API limits."`
	PerWorkspace   int64          `name:"api-workspace-rate-limit" default:"2400000" help:"Requests a minute for each workspace. 0 is no limit."`
	PerAddress     int64          `name:"api-address-rate-limit" default:"1200000" help:"Link creations a minute for each address. 0 is no limit."`
	FailedSignIns  int64          `name:"api-sign-in-limit" default:"30" help:"Wrong keys or passwords a minute for each address. 0 is no limit."`
	TrustedProxies origin.Proxies `help:"Addresses and ranges whose X-Forwarded-For is believed."`
}

// Validate names the flags that are out of range.
func (l Limits) Validate() error {
	if min(l.PerKey, l.PerWorkspace, l.PerAddress, l.FailedSignIns) < 0 {
		return errors.New("--api-rate-limit, --api-workspace-rate-limit, --api-address-rate-limit and --api-sign-in-limit: cannot be negative")
	}
	return nil
}

// gate authenticates, authorises and limits every request, before its input is read.
type gate struct {
	access *access.Service
	limits Limits
	leases *ratelimit.Leases
	// proven has hashes of an address with a key that has worked from it. Such a
	// pair is still heard while a neighbour at that address is guessing.
	proven [1 << 14]atomic.Uint64
	seed   maphash.Seed
}

func newGate(s *services.Services, limits Limits) *gate {
	if limits.PerKey == 0 {
		limits = Limits{TrustedProxies: limits.TrustedProxies}
	}
	return &gate{access: s.Access, limits: limits, leases: ratelimit.NewLeases(s.Limiter), seed: maphash.MakeSeed()}
}

func perMinute(limit int64) ratelimit.Rate { return ratelimit.Rate{Limit: limit, Window: time.Minute} }

func (g *gate) admit(ctx huma.Context, r *route) (access.Actor, bool) {
	request, _ := humago.Unwrap(ctx)
	address := origin.Network(g.limits.TrustedProxies.Of(request)).String()
	actor, ok := g.authenticate(ctx, address)
	if !ok || !g.limit(ctx, actor, address, r.id == "createLink" || r.id == "createLinks") {
		return actor, false
	}
	err := actor.Need(r.role)
	if text := ctx.Query("workspace_id"); text != "" && err == nil {
		if id, parseErr := strconv.ParseInt(text, 10, 32); parseErr != nil {
			err = problem.Invalid("workspace_id", "must be a workspace's ID")
		} else {
			actor, err = g.access.Enter(ctx.Context(), actor, int32(id))
		}
	}
	if err != nil {
		refuse(ctx, problemOf(err))
	}
	return actor, err == nil
}

func (g *gate) authenticate(ctx huma.Context, address string) (access.Actor, bool) {
	scheme, key, _ := strings.Cut(ctx.Header("Authorization"), " ")
	if key = strings.TrimSpace(key); !strings.EqualFold(scheme, "Bearer") {
		key = ""
	}
	failures, rate := "sign-in:"+address, perMinute(g.limits.FailedSignIns)
	pair := maphash.String(g.seed, address+" "+key)
	slot := &g.proven[pair%uint64(len(g.proven))]
	if key != "" && slot.Load() != pair {
		if spent, ok := g.leases.Spent(failures, rate); ok {
			describe(ctx, "sign-in", rate, spent)
			return access.Actor{}, false
		}
	}
	actor, err := g.access.Authenticate(ctx.Context(), key)
	if err == nil {
		slot.Store(pair)
		return actor, true
	}
	if problem.Is(err, problem.KindUnauthenticated) {
		if key != "" && rate.Limit > 0 {
			if result := g.leases.Take(ctx.Context(), failures, rate); !result.Allowed {
				describe(ctx, "sign-in", rate, result)
				return actor, false
			}
		}
		ctx.SetHeader("WWW-Authenticate", "Bearer")
	}
	refuse(ctx, problemOf(err))
	return actor, false
}

// limit counts the request, and describes the window that is nearest to its limit.
func (g *gate) limit(ctx huma.Context, actor access.Actor, address string, creates bool) bool {
	type window struct {
		policy, holder string
		limit          int64
		ratelimit.Result
	}
	windows := []window{{policy: "key", holder: actor.Name, limit: g.limits.PerKey}, {policy: "workspace", holder: strconv.Itoa(int(actor.Workspace)), limit: g.limits.PerWorkspace}}
	if creates {
		windows = append(windows, window{policy: "address", holder: address, limit: g.limits.PerAddress})
	}
	var nearest *window
	for i := range windows {
		w := &windows[i]
		if w.limit == 0 {
			continue
		}
		w.Result = g.leases.Take(ctx.Context(), "api:"+w.policy+":"+w.holder, perMinute(w.limit))
		if !w.Allowed || w.Remaining < cmp.Or(nearest, w).Remaining || nearest == nil {
			nearest = w
		}
		if !w.Allowed {
			break
		}
	}
	if nearest == nil {
		return true
	}
	describe(ctx, nearest.policy, perMinute(nearest.limit), nearest.Result)
	return nearest.Allowed
}

// describe sets the IETF's RateLimit headers, and refuses a request that is over the limit.
func describe(ctx huma.Context, policy string, rate ratelimit.Rate, result ratelimit.Result) {
	ctx.SetHeader("RateLimit-Policy", fmt.Sprintf(`%q;q=%d;w=60`, policy, rate.Limit))
	ctx.SetHeader("RateLimit", fmt.Sprintf(`%q;r=%d;t=%d`, policy, result.Remaining, result.ResetSeconds()))
	if !result.Allowed {
		ctx.SetHeader("Retry-After", strconv.Itoa(result.ResetSeconds()))
		refuse(ctx, newProblem(http.StatusTooManyRequests,
			fmt.Sprintf("over the %s limit of %d a minute; try again in %d s", policy, rate.Limit, result.ResetSeconds())))
	}
}
