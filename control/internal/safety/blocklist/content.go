package blocklist

import (
	"cmp"
	"slices"
	"strings"

	"github.com/cespare/xxhash/v2"
)

// content is one parsed list. Nothing changes it once it is published.
type content struct {
	hosts Hosts
	pages map[pageKey][]target
	// longest has, for each host with pages, the size of its longest path.
	longest map[string]int
	count   int
	// sum adds up the entries' hashes, so order, comments and spelling do not change it.
	sum uint64
	// skipped counts the lines that could not be read.
	skipped, firstSkipped int
}

// pageKey includes one parameter because lists hold thousands of URLs that differ only in an id.
type pageKey struct{ host, path, parameter string }

func newContent() *content {
	return &content{hosts: Hosts{map[string]struct{}{}}, pages: map[pageKey][]target{}, longest: map[string]int{}}
}

func (c *content) addHost(host string) {
	if _, seen := c.hosts.set[host]; !seen {
		c.hosts.set[strings.Clone(host)] = struct{}{} // a substring would keep its whole line alive
		c.count++
		c.sum += xxhash.Sum64String(host)
	}
}

func (c *content) addPage(t target) {
	if t.port == "" && t.path == "" && len(t.parameters) == 0 {
		c.addHost(t.host)
		return
	}
	key := pageKey{host: t.host, path: t.path}
	if len(t.parameters) > 0 {
		key.parameter = slices.MaxFunc(t.parameters, func(a, b string) int { return cmp.Compare(len(a), len(b)) })
	}
	if slices.ContainsFunc(c.pages[key], func(old target) bool {
		return old.port == t.port && slices.Equal(old.parameters, t.parameters)
	}) {
		return
	}
	c.pages[key] = append(c.pages[key], t)
	c.longest[t.host] = max(c.longest[t.host], len(t.path))
	c.count++
	c.sum += xxhash.Sum64String(t.String())
}

// match takes a canonical host, and returns the entry that covers the URL.
func (c *content) match(host, port, path, query string) (string, bool) {
	if entry, ok := c.hosts.find(host); ok {
		return entry, true
	}
	longest, listed := c.longest[host]
	if !listed {
		return "", false
	}
	t := newTarget(host, port, path, query)
	for end := range min(len(t.path), longest) + 1 {
		if end == len(t.path) || t.path[end] == '/' {
			if entry, ok := c.page(pageKey{host, t.path[:end], ""}, t); ok {
				return entry, true
			}
		}
	}
	if len(t.path) <= longest {
		for _, parameter := range t.parameters {
			if entry, ok := c.page(pageKey{host, t.path, parameter}, t); ok {
				return entry, true
			}
		}
	}
	return "", false
}

func (c *content) page(key pageKey, t target) (string, bool) {
	for _, entry := range c.pages[key] {
		if entry.allows(t) {
			return entry.String(), true
		}
	}
	return "", false
}
