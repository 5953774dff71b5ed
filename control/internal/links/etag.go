package links

import "strconv"

// ETag changes with each edit, and not with clicks.
func (v View) ETag() string { return versionTag(v.Version) }

func versionTag(version uint32) string { return `"` + strconv.FormatUint(uint64(version), 10) + `"` }
