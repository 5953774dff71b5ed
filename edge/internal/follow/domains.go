package follow

import (
	"maps"

	"pipit/shared/wire"
)

// Domains is a set of domains. It never changes.
type Domains struct {
	byID     map[uint32]*wire.Domain
	byName   map[string]*wire.Domain
	fallback *wire.Domain
}

// with returns the set with some domains added or replaced, unless it has them newer.
func (d *Domains) with(changed []wire.Domain) *Domains {
	next := &Domains{byID: map[uint32]*wire.Domain{}, byName: map[string]*wire.Domain{}}
	maps.Copy(next.byID, d.byID)
	for i := range changed {
		if known := next.byID[changed[i].ID]; known == nil || known.Version < changed[i].Version {
			next.byID[changed[i].ID] = &changed[i]
		}
	}
	for _, domain := range next.byID {
		if !domain.Deleted {
			next.byName[domain.Name] = domain
		}
		if domain.Default {
			next.fallback = domain
		}
	}
	return next
}

// Find returns the domain that a Host header means, or nil. It does not keep host.
func (d *Domains) Find(host string) *wire.Domain {
	name := wire.HostName(host)
	if domain := d.byName[name]; domain != nil {
		return domain
	}
	if wire.IsLocalName(name) {
		return d.fallback
	}
	return nil
}

// ByID returns a domain, even a deleted one, or nil.
func (d *Domains) ByID(id uint32) *wire.Domain { return d.byID[id] }
