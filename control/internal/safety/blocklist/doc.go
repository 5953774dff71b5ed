// Package blocklist matches URLs against sets of hosts and against lists kept in
// files or at URLs. A list may mix these lines:
//
//	# a comment; so is what follows " #", "!" or ";"
//	0.0.0.0 a.example b.example    hosts format
//	c.example                      the host and its subdomains, as is https://c.example/
//	*.zip                          a top-level domain
//	https://d.example/kit          that path and all below it, on that host only
//	https://d.example/get?id=7     that path, with at least those parameters
//	http://d.example:8080/         that port only
package blocklist
