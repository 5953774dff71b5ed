// Package zone loads IANA time zones, with or without a zone database on the machine.
package zone

import (
	"fmt"
	"sync"
	"time"
	_ "time/tzdata" // small images have none
)

var loaded sync.Map

// Load returns the named zone, or UTC for "". Each zone is read once.
func Load(name string) (*time.Location, error) {
	if cached, ok := loaded.Load(name); ok {
		return cached.(*time.Location), nil
	}
	location, err := time.LoadLocation(name)
	if err != nil || name == "Local" || !isPlainName(name) {
		return nil, fmt.Errorf("%.80q is not an IANA time zone such as Europe/Berlin", name)
	}
	loaded.Store(name, location)
	return location, nil
}

// isPlainName refuses other spellings of a zone file's path, which would fill the cache.
func isPlainName(name string) bool {
	for i := range len(name) {
		if name[i] == '.' || name[i] == '/' && (i == 0 || name[i-1] == '/') {
			return false
		}
	}
	return true
}
