package guard

import (
	"crypto/rand"
	"crypto/sha256"
	"encoding/binary"
	"math/bits"
	"net/netip"
	"time"

	"pipit/shared/origin"
)

// TokenLength is that of a challenge's token, in base64url.
const TokenLength = 40

const (
	challengeLifetime = 5 * time.Minute
	maxAnswer         = 15

	// baseDifficulty takes 262,144 hashes on average. Native code does them far faster than a phone,
	// so the work doubles for every few passes that a network spends during a ban.
	baseDifficulty  = 18
	maxDifficulty   = 22
	passesPerDouble = 3
)

// Challenge asks for an answer such that the SHA-256 of Token and then the answer starts with Difficulty zero bits.
type Challenge struct {
	Token      string
	Difficulty int
}

// Challenge returns a new proof of work that the address can redeem at any edge. Nothing is stored.
func (g *Guard) Challenge(addr netip.Addr) Challenge {
	network, difficulty := origin.Network(addr), baseDifficulty
	if e := g.banned.find(network); e != nil {
		difficulty = min(baseDifficulty+int(e.spentPasses.Load())/passesPerDouble, maxDifficulty)
	}
	t := ticket{difficulty: uint8(difficulty), expires: g.now().Add(challengeLifetime)}
	_, _ = rand.Read(t.id[:]) // it never fails
	return Challenge{g.sealer.seal(forChallenge, network, t), difficulty}
}

// Redeem trades a solved challenge for the value of PassCookie. A pass has its
// challenge's ID, so that redeeming one again earns no further misses.
func (g *Guard) Redeem(addr netip.Addr, token, answer string) (pass string, lifetime time.Duration, ok bool) {
	network, now := origin.Network(addr), g.now()
	t, ok := g.sealer.open(forChallenge, network, []byte(token), now)
	if !ok || !solves(token, answer, int(t.difficulty)) || g.spent(t.id, now) {
		g.metrics.failed.Inc()
		return "", 0, false
	}
	g.metrics.solved.Inc()
	t.expires = now.Add(passLifetime)
	return g.sealer.seal(forPass, network, t), passLifetime, true
}

func solves(token, answer string, difficulty int) bool {
	if len(answer) > maxAnswer {
		return false
	}
	sum := sha256.Sum256([]byte(token + answer))
	return bits.LeadingZeros32(binary.BigEndian.Uint32(sum[:])) >= difficulty
}
