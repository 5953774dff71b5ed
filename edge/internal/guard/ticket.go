package guard

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"encoding/binary"
	"net/netip"
	"time"
)

// A ticket, in base64url, is a challenge's token or a pass:
//
//	version (1) | difficulty (1) | expiry in Unix seconds (4) | ID (8) | MAC (16)
//
// The MAC also covers the purpose and the network, which are not sent.
const (
	ticketVersion = 1
	ticketBody    = 14
	ticketBytes   = ticketBody + 16
	ticketLength  = ticketBytes / 3 * 4
)

type purpose byte

const (
	forChallenge purpose = 'c'
	forPass      purpose = 'p'
)

type ticketID [8]byte

type ticket struct {
	difficulty uint8
	expires    time.Time
	id         ticketID
}

type sealer struct{ key []byte }

// newSealer derives a key, since the secret has other uses.
func newSealer(secret string) sealer {
	mac := hmac.New(sha256.New, []byte(secret))
	mac.Write([]byte("pipit guard tickets"))
	return sealer{mac.Sum(nil)}
}

func (s sealer) mac(use purpose, network netip.Prefix, body []byte) []byte {
	mac := hmac.New(sha256.New, s.key)
	mac.Write(network.AppendTo(append([]byte{byte(use)}, body...)))
	return mac.Sum(nil)[:ticketBytes-ticketBody]
}

func (s sealer) seal(use purpose, network netip.Prefix, t ticket) string {
	body := binary.BigEndian.AppendUint32([]byte{ticketVersion, t.difficulty}, uint32(t.expires.Unix()))
	body = append(body, t.id[:]...)
	return base64.RawURLEncoding.EncodeToString(append(body, s.mac(use, network, body)...))
}

// open returns a ticket that is genuine, is for this purpose and network, and has not expired.
func (s sealer) open(use purpose, network netip.Prefix, text []byte, now time.Time) (ticket, bool) {
	if len(text) != ticketLength {
		return ticket{}, false
	}
	var raw [ticketBytes]byte
	if n, err := base64.RawURLEncoding.Decode(raw[:], text); err != nil || n != ticketBytes || raw[0] != ticketVersion {
		return ticket{}, false
	}
	t := ticket{raw[1], time.Unix(int64(binary.BigEndian.Uint32(raw[2:])), 0), ticketID(raw[6:ticketBody])}
	return t, now.Before(t.expires) && hmac.Equal(raw[ticketBody:], s.mac(use, network, raw[:ticketBody]))
}
