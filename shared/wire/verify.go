package wire

import (
	"crypto/hmac"
	"crypto/sha256"
	"fmt"
	"strconv"
	"strings"
	"time"
)

const (
	// VerifyHeader carries a Verification's token. Such a request is no visit.
	VerifyHeader = "Pipit-Verify"
	// VerifyCountryHeader has a verification follow the link's rules, as a visitor from that country.
	VerifyCountryHeader = "Pipit-Verify-Country"
	// DigestHeader stands in for Location when a guarded link is verified.
	DigestHeader = "Pipit-Destination-SHA256"
)

// Verification lets its holder ask an edge about one workspace's links without
// being counted or limited.
type Verification struct {
	Workspace int32
	Expires   time.Time
}

// Token signs the verification with the edge token.
func (v Verification) Token(edgeToken string) string {
	claim := fmt.Sprintf("1.%d.%d", v.Workspace, v.Expires.Unix())
	mac := hmac.New(sha256.New, []byte(edgeToken))
	mac.Write([]byte("verify " + claim))
	return fmt.Sprintf("%s.%x", claim, mac.Sum(nil))
}

// ReadVerification returns what a token allows, if it is genuine and has not expired.
func ReadVerification(token, edgeToken string, now time.Time) (Verification, bool) {
	parts := strings.SplitN(token, ".", 4)
	if len(parts) != 4 {
		return Verification{}, false
	}
	workspace, _ := strconv.ParseInt(parts[1], 10, 32)
	expires, _ := strconv.ParseInt(parts[2], 10, 64)
	v := Verification{int32(workspace), time.Unix(expires, 0)}
	return v, hmac.Equal([]byte(token), []byte(v.Token(edgeToken))) && now.Before(v.Expires)
}
