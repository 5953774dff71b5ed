package follow

import (
	"bytes"

	"pipit/shared/clickid"
)

// Installation names the installation that the edge belongs to. Until a control has told it, the epoch stands in,
// which is what the upgrade from the first release makes the installation of.
func (f *Follower) Installation() int64 {
	if told := f.installation.Load(); told != 0 {
		return told
	}
	return f.Cursor().Epoch
}

// FallbackEpoch returns the last epoch that the edge saw, unless it can count on a control that writes under the
// installation's name. It is then 0.
func (f *Follower) FallbackEpoch() int64 {
	if f.connected.Load() && f.installation.Load() != 0 {
		return 0
	}
	return f.Cursor().Epoch
}

// clickKey is the installation's key for click IDs.
type clickKey struct {
	key    []byte
	signer *clickid.Signer
}

// Signer signs click IDs. It is nil until a control has sent the key, in this run or an earlier one.
func (f *Follower) Signer() *clickid.Signer { return f.clickKey.Load().signer }

func (f *Follower) setClickKey(key []byte) {
	if !bytes.Equal(key, f.clickKey.Load().key) {
		f.clickKey.Store(&clickKey{key, clickid.NewSigner(key)})
	}
}
