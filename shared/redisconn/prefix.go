package redisconn

import (
	"encoding/base64"
	"encoding/binary"
)

// CommonPrefix starts every key. The first release put nothing after it that names the installation.
const CommonPrefix = "pipit:"

// PrefixOf returns the start of an installation's keys. Five characters keep each link's key short, and two
// installations have the same once in a billion.
func PrefixOf(installation int64) string {
	id := binary.BigEndian.AppendUint64(nil, uint64(installation))
	return CommonPrefix + base64.RawURLEncoding.EncodeToString(id[1:])[:5] + ":"
}

// Prefix returns the start of the keys that this connection uses.
func (c *Conn) Prefix() string {
	if c.Installation == nil {
		return CommonPrefix
	}
	return PrefixOf(c.Installation())
}

// Prefixes returns Prefix, and CommonPrefix too while some of the installation's edges look there.
func (c *Conn) Prefixes() []string {
	if c.CommonInUse != nil && c.CommonInUse() {
		return []string{c.Prefix(), CommonPrefix}
	}
	return []string{c.Prefix()}
}
